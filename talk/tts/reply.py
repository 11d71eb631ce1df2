"""One reply, from its text as that arrives to the record of which words have sounded."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from talk.audio.player import Track
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.jobs import Jobs
from talk.log import trace
from talk.settings import Settings
from talk.tts.chunker import TextChunker
from talk.tts.plan import PlannedChunk, SynthesisPlan
from talk.tts.registry import chosen_voices
from talk.tts.render import render
from talk.tts.synthesizer import Speech, Synthesizer
from talk.tts.word_times import LETTERS_PER_S, WordTimes
from talk.turn.events import Spoke

AHEAD_S = 6.0  # synthesized ahead of the speaker: ample against a gap, and little to waste on an interruption
CLOSING_S = 0.7
FADING_S = 0.2  # of a piece's end, without which all its words were still heard
LONGEST_CUSHION_S = AHEAD_S - 1
MARGIN = 1.3  # the length of unspoken text is only a guess
JITTER_S = 0.01  # stands in for the first chunk's time where that is mostly the way to a server and back
MEASURED_S = 0.2  # of sound, before an engine's speed is believed
PIECES_AHEAD = 32  # more than anything looks ahead


@dataclass(frozen=True)
class Voice:
    synthesizer: Callable[[], Synthesizer]
    rate: int
    fade_ms: float
    language: str = Settings.lang
    languages: Sequence[str] = Settings.languages
    joins: bool = False

    @staticmethod
    def of(synthesizer: Callable[[], Synthesizer], rate: int, settings: Settings) -> Voice:
        joins = settings.speed <= chosen_voices(settings)[0].entry.joins_up_to
        return Voice(synthesizer, rate, settings.fade_ms, settings.lang, settings.languages, joins)


@dataclass
class _Speed:
    """Of the synthesizer, after its first chunk, which also pays for planning or for connecting."""

    first_s: float = 0.0
    took_s: float = 0.0
    made_s: float = 0.0

    def cushion_s(self, to_come_s: float) -> float:
        # The next chunk takes up to about twice as long as the first did, and must come before that one ends.
        for_a_chunk = min(2 * self.first_s, AHEAD_S / 2)
        # An engine slower than real time needs a start of all that it will lose on the text still to come.
        loses = self.took_s / self.made_s - 1 if self.made_s > MEASURED_S else 0
        return min(for_a_chunk + MARGIN * max(loses, 0) * to_come_s, LONGEST_CUSHION_S)


class Reply:
    """Synthesizes from the moment that it has text, but is silent until the conductor plays its track.

    With no voice, each word counts as said as soon as it is written. So it does once the voice has failed.
    """

    def __init__(self, jobs: Jobs, voice: Voice | None, eager: bool = False, skip: int = 0) -> None:
        """`skip` is the `pieces_played` of an earlier reply with the same text, which this one takes up."""
        self._jobs, self._voice = jobs, voice
        self._to_skip, self._piece_ends = skip, [0] * skip
        self._chunker = TextChunker(jobs.now, eager)
        self._starts_early = bool(eager and voice and voice.joins)
        self.pieces = self._chunker.pieces
        self._begun = 0  # of the pieces
        language, languages = (voice.language, voice.languages) if voice else (Settings.lang, ())
        self._plan = SynthesisPlan(self.pieces, language, languages, self._chunker.clause_breaks)
        self._synthesizer: Synthesizer | None = None  # once it is loaded
        self.voice_failed = False
        self._speed = _Speed()
        self._synthesis: Cancel | None = None
        self.source = Cancel()  # the job that writes the text
        self.track = Track(voice.rate if voice else 1)
        self._times = WordTimes(self.track.rate)
        self.said: list[str] = []
        self.interrupted = False
        self.error: Exception | None = None
        self.text_at: float | None = None
        self.sound_at: float | None = None
        self.audible_at: float | None = None

    @property
    def text(self) -> str:
        """As it was written."""
        return self._chunker.text

    def write(self, text: str) -> None:
        self._chunker.add(text)
        self.advance()

    def finish(self, error: Exception | None = None) -> None:
        self._chunker.is_over, self.error = True, error or self.error
        self.advance()

    def cancel(self) -> None:
        self.interrupted = self.track.held = self._chunker.is_over = True
        self._chunker.split()
        self.source.request()
        if self._synthesis:
            self._synthesis.request()
        self._plan.cancel.request()

    def advance(self) -> None:
        while self._has_next() and not self._synthesis and self.track.buffered_s < AHEAD_S:
            passage, self._begun = self._plan[self._begun], self._begun + 1
            if passage.text and self._to_skip:
                self._to_skip -= 1
            elif passage.text:
                self._begin(passage)
        if self._synthesizer and not self._plan.cancel.requested:
            self._plan.run_ahead(self._synthesizer, self._begun, self.track.buffered_s + self._times.unvoiced_s)
        self.track.closed = self._chunker.is_over and self._begun == len(self.pieces) and not self._synthesis

    def spoken(self, start: int) -> list[str]:
        """What is said for each piece from that one on."""
        self._chunker.split()
        return [self._plan[index].text for index in range(start, len(self.pieces))]

    @property
    def unsaid(self) -> str:
        """What has been written but has not sounded."""
        return " ".join(filter(None, [*self._times.waiting, *self.spoken(self._begun)]))

    @property
    def chunks_played(self) -> int:
        return bisect_right(self._piece_ends, self.track.played + FADING_S * self.track.rate)

    @property
    def ends_on_question(self) -> bool:
        last_word = self.said[-1] if self.said and not self.interrupted else ""
        return last_word.rstrip("\"'”)").endswith(("?", "？"))

    @property
    def closing(self) -> bool:
        return self.track.closed and self.track.played > 0 and self.track.buffered_s < CLOSING_S

    def newly_said(self) -> Iterator[Spoke]:
        track = self.track
        if track.played and self.audible_at is None:
            self.audible_at = self._jobs.now()
        for word in self._times.due(math.inf if track.finished or not self._voice else track.played):
            self.said.append(word)
            yield Spoke(word)

    def _has_next(self) -> bool:
        self._chunker.split(self._begun + PIECES_AHEAD)
        if self._starts_early and not self._synthesis:
            self._chunker.cut_early(self.track.buffered_s)
        return self._begun < len(self.pieces)

    def _begin(self, passage: PlannedChunk) -> None:
        trace("synthesizing %d words", len(passage.text.split()))
        if self.text_at is None:
            self.text_at = self._jobs.now()
        self._times.begin(passage.text.split())
        voice, due_s = self._voice, self.track.buffered_s
        if not voice or self.voice_failed:
            self._times.end(self.track.length)
            return

        def synthesize(_: Cancel) -> Iterator[tuple[Speech, float]]:
            synthesizer, began = voice.synthesizer(), self._jobs.now()
            passage.speeches(synthesizer, due_s)
            self._synthesizer = synthesizer  # only now, so that no later piece is asked for first
            for speech in render(synthesizer, passage, voice.rate, voice.fade_ms):
                yield speech, self._jobs.now() - began
                began = self._jobs.now()

        self._synthesis = self._jobs.start("tts", synthesize, self._add, self._piece_done, self._fail)

    def _add(self, result: tuple[Speech, float]) -> None:
        (speech, took_s), track = result, self.track
        if self.sound_at is None:
            trace("first sound after %.0f ms", 1000 * took_s)
            self.sound_at = self._jobs.now()
            self._speed.first_s = JITTER_S if self._synthesizer and self._synthesizer.is_remote else took_s
        else:
            self._speed.took_s += took_s
            self._speed.made_s += len(speech.samples) / track.rate
        self._times.add(speech, track.length)
        waiting = sum(map(len, self.pieces[self._begun : self._begun + 10])) / LETTERS_PER_S
        track.cushion_s = self._speed.cushion_s(self._times.unvoiced_s + waiting)
        track.add(speech.samples)

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, TalkError):
            raise error
        self.error, self.voice_failed, self._synthesis = error, True, None
        self._plan.cancel.request()
        self._times.end(self.track.length)
        self.advance()

    def _piece_done(self) -> None:
        self._synthesis = None
        self._piece_ends.append(self.track.length)
        self._times.end(self.track.length)
        self.advance()
