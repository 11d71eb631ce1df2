"""One reply, from its text as that arrives to the record of which words have sounded."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from talk.audio.player import Track
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.jobs import Jobs
from talk.log import trace
from talk.settings import Settings
from talk.text.sentences import ends_sentence
from talk.tts.chunker import TextChunker
from talk.tts.plan import PlannedChunk, SynthesisPlan
from talk.tts.registry import chosen_voices
from talk.tts.render import render
from talk.tts.synthesizer import Speech, Synthesizer
from talk.tts.word_times import LETTERS_PER_S, WordTimes
from talk.turn.events import Spoke

AHEAD_S = 6.0  # synthesized ahead of the speaker: ample against a gap, and little to waste on an interruption
NEARLY_OVER_S = 0.7  # of sound left, at which a reply is about to end
FADING_S = 0.2  # of a chunk's end, without which all its words were still heard
# The cushion is the sound that is buffered before a reply plays.
LONGEST_CUSHION_S = AHEAD_S - 1
LONGEST_START_S = AHEAD_S / 2  # the cap on the part of the cushion that covers the wait for a clause's first audio
CUSHION_MARGIN = 1.3  # the length of unspoken text is only a guess
CUSHION_CHUNKS = 10  # of the text still to come, which the cushion allows for
JITTER_S = 0.01  # stands in for the first audio's time where that is mostly the way to a server and back
MEASURED_S = 0.2  # of sound, before an engine's speed is believed
SPLIT_AHEAD_CHUNKS = 32  # more than anything looks ahead


@dataclass(frozen=True)
class Voice:
    """What a reply is spoken with: a function that loads the synthesizer, and the settings for its sound."""

    synthesizer: Callable[[], Synthesizer]
    rate: int  # of the track
    fade_ms: float
    language: str = Settings.lang
    languages: Sequence[str] = Settings.languages
    begins_early: bool = False  # it can begin a clause before all of that is written

    @staticmethod
    def of(synthesizer: Callable[[], Synthesizer], rate: int, settings: Settings) -> Voice:
        """Returns the voice that the settings describe."""
        first_engine = chosen_voices(settings)[0].entry
        begins_early = settings.speed <= first_engine.begins_early_up_to
        return Voice(synthesizer, rate, settings.fade_ms, settings.lang, settings.languages, begins_early)


class _TimedSpeech(NamedTuple):
    speech: Speech
    took_s: float  # to synthesize


@dataclass
class _SynthesisSpeed:
    """How fast the synthesizer works. Its first audio is timed apart, as that also pays for planning or connecting."""

    first_took_s: float = 0.0
    later_took_s: float = 0.0
    later_audio_s: float = 0.0

    def cushion_s(self, to_come_s: float) -> float:
        """Returns how much sound to buffer before playing, so that the speech still to come leaves no gap."""
        if self.later_audio_s <= MEASURED_S:
            # The next audio takes up to about twice as long as the first did, and must come before that one ends.
            return min(2 * self.first_took_s, LONGEST_START_S)
        next_clause_wait_s = min(self.first_took_s, LONGEST_START_S)
        # An engine slower than real time falls behind on the text still to come, so that much is buffered first.
        loss_per_s = max(self.later_took_s / self.later_audio_s - 1, 0)
        return min(next_clause_wait_s + CUSHION_MARGIN * loss_per_s * to_come_s, LONGEST_CUSHION_S)


class Reply:
    """Synthesizes from the moment that it has text, but is silent until the audio session plays its track.

    With no voice, each word counts as said as soon as it is written. If the voice fails, the remaining words count
    as said once the sound so far has played.
    With `eager`, the first chunk is cut as short as it can be, for a text that is still being written.
    `skip` is the `chunks_played` of an earlier reply with the same text, which this one takes up.
    """

    def __init__(self, jobs: Jobs, voice: Voice | None, eager: bool = False, skip: int = 0) -> None:
        self._jobs = jobs
        self._voice = voice
        self._starts_early = eager and voice is not None and voice.begins_early

        # The text.
        self.source = Cancel()  # the job that writes it
        self._chunker = TextChunker(jobs.now, eager)
        self.chunks = self._chunker.chunks
        language = voice.language if voice else Settings.lang
        languages = voice.languages if voice else ()
        self._plan = SynthesisPlan(
            self.chunks, language, languages, self._chunker.clause_breaks, self._chunker.line_ends
        )
        self._chunks_begun = 0
        self._chunks_to_skip = skip

        # The sound.
        self._synthesizer: Synthesizer | None = None  # once it is loaded
        self._synthesis: Cancel | None = None  # the job that works on the current chunk
        self._speed = _SynthesisSpeed()
        self.track = Track(voice.rate if voice else 1)
        self._chunk_ends = [0] * skip  # in samples of the track
        self._sentence_ends: list[int] = []  # in samples too
        self._current_texts: list[str] = []  # of the chunks that are being synthesized together
        self._current_start = 0  # in samples
        self._is_skipping = False
        self._skip_waits_at: int | None = None  # the sample at which a skip was asked for, until it can be done
        self._times = WordTimes(self.track.rate)

        # What has happened.
        self.said: list[str] = []
        self.interrupted = False
        self.voice_failed = False
        self.error: Exception | None = None
        self.text_at: float | None = None  # when the first chunk was ready for the voice
        self.sound_at: float | None = None  # when its first audio came
        self.audible_at: float | None = None  # when that began to play

    @property
    def text(self) -> str:
        """The text so far, as it was written."""
        return self._chunker.text

    def write(self, text: str) -> None:
        """Appends to the text, and synthesizes what it can."""
        self._chunker.add(text)
        self.advance()

    def finish(self, error: Exception | None = None) -> None:
        """Marks the end of the text. `error` is what cut the writing short, if anything did."""
        self._chunker.is_complete = True
        self.error = error or self.error
        self.advance()

    def cancel(self) -> None:
        """Stops the writing, the synthesis and the sound."""
        self.interrupted = True
        self.track.held = True
        self._chunker.is_complete = True
        self._chunker.split()
        self.source.request()
        if self._synthesis:
            self._synthesis.request()
        self._plan.cancel.request()

    def skip_sentence(self) -> None:
        """Goes on with the sentence after the one that is playing."""
        self._skip_sentence_at(max(self.track.played, self.track.skip_to))

    def _skip_sentence_at(self, position: int) -> None:
        end = next((each for each in self._sentence_ends if each > position), None)
        if end is None and self._synthesis and len(self._current_texts) > 1:
            self._skip_waits_at = position  # chunks that went together show where they end only when all are done
            return
        self._skip_waits_at = None
        self.track.skip_to = self.track.length if end is None else end
        self._is_skipping = end is None  # until the rest of it has been synthesized

    def advance(self) -> None:
        """Begins the next chunk if the track is short of sound, and closes the track after the last one."""
        while self._has_next_chunk() and not self._synthesis and self.track.buffered_s < AHEAD_S:
            gathers_characters = self._synthesizer.gathers_characters if self._synthesizer else 0
            chunk = self._plan.gathered(self._chunks_begun, gathers_characters)
            self._chunks_begun += len(chunk.texts)
            if not chunk.text:
                continue
            if self._chunks_to_skip:
                self._chunks_to_skip -= 1
            else:
                self._begin_chunk(chunk)
        if self._synthesizer and self._may_run_ahead(self._synthesizer):
            due_s = self.track.buffered_s + self._times.unvoiced_s
            self._plan.run_ahead(self._synthesizer, self._chunks_begun, due_s)
        all_begun = self._chunker.is_complete and self._chunks_begun == len(self._chunker.chunks)
        self.track.closed = all_begun and not self._synthesis

    def spoken(self, start: int) -> list[str]:
        """Returns the words that the voice is given for each chunk, from the one at `start` on."""
        self._chunker.split()
        return [self._plan[index].text for index in range(start, len(self._chunker.chunks))]

    @property
    def unsaid(self) -> str:
        """The words that have been written but have not sounded."""
        texts = [*self._times.waiting, *self.spoken(self._chunks_begun)]
        return " ".join(text for text in texts if text)

    @property
    def chunks_played(self) -> int:
        """How many chunks have been heard to their end."""
        return bisect_right(self._chunk_ends, self.track.played + FADING_S * self.track.rate)

    @property
    def ends_on_question(self) -> bool:
        if self.interrupted or not self.said:
            return False
        return self.said[-1].rstrip("\"'”)").endswith(("?", "？"))

    @property
    def is_nearly_over(self) -> bool:
        """Whether the reply is playing, and is about to end."""
        return self.track.closed and self.track.played > 0 and self.track.buffered_s < NEARLY_OVER_S

    def newly_said(self) -> Iterator[Spoke]:
        """Yields an event for each word that has begun to sound since the last call, and adds it to `said`."""
        track = self.track
        if track.played and self.audible_at is None:
            self.audible_at = self._jobs.now()
        is_all_said = track.finished or not self._voice
        for word in self._times.newly_started(math.inf if is_all_said else track.played):
            self.said.append(word)
            yield Spoke(word)

    def _may_run_ahead(self, synthesizer: Synthesizer) -> bool:
        """An engine that gathers chunks gets more of them in a request if it is not asked early."""
        could_gather_more = synthesizer.gathers_characters > 0 and not self._chunker.is_complete
        return not (could_gather_more or self._plan.cancel.requested)

    def _has_next_chunk(self) -> bool:
        """Cuts more of the text into chunks, and returns whether any has not been begun."""
        self._chunker.split(self._chunks_begun + SPLIT_AHEAD_CHUNKS)
        if self._starts_early and not self._synthesis:
            self._chunker.cut_early(self.track.buffered_s)
        return self._chunks_begun < len(self._chunker.chunks)

    def _begin_chunk(self, chunk: PlannedChunk) -> None:
        """Starts the job that synthesizes the chunk. With no working voice, the chunk ends at once."""
        self._current_texts = [text for text in chunk.texts if text]
        self._current_start = self.track.length
        words = " ".join(self._current_texts).split()
        trace("synthesizing %d words", len(words))
        if self.text_at is None:
            self.text_at = self._jobs.now()
        self._times.begin_chunk(words)
        voice = self._voice
        if not voice or self.voice_failed:
            self._times.end_chunk(self.track.length)
            return
        due_s = self.track.buffered_s

        def synthesize(_: Cancel) -> Iterator[_TimedSpeech]:
            synthesizer = voice.synthesizer()
            began = self._jobs.now()
            chunk.speeches(synthesizer, due_s)
            self._synthesizer = synthesizer  # only now, so that no later chunk is asked for first
            for speech in render(synthesizer, chunk, voice.rate, voice.fade_ms):
                yield _TimedSpeech(speech, self._jobs.now() - began)
                began = self._jobs.now()

        self._synthesis = self._jobs.start("tts", synthesize, self._on_speech, self._on_chunk_done, self._on_failure)

    def _on_speech(self, result: _TimedSpeech) -> None:
        """Adds the speech to the track, and sets how much the track must buffer before it plays."""
        speech = result.speech
        self._measure_speed(result)
        self._times.add(speech, self.track.length)
        coming = self._chunker.chunks[self._chunks_begun : self._chunks_begun + CUSHION_CHUNKS]
        coming_s = sum(map(len, coming)) / LETTERS_PER_S
        self.track.cushion_s = self._speed.cushion_s(self._times.unvoiced_s + coming_s)
        self.track.add(speech.samples)
        if self._is_skipping:
            self.track.skip_to = self.track.length

    def _measure_speed(self, result: _TimedSpeech) -> None:
        if self.sound_at is None:
            trace("first sound after %.0f ms", 1000 * result.took_s)
            self.sound_at = self._jobs.now()
            is_remote = self._synthesizer is not None and self._synthesizer.is_remote
            self._speed.first_took_s = JITTER_S if is_remote else result.took_s
        else:
            self._speed.later_took_s += result.took_s
            self._speed.later_audio_s += len(result.speech.samples) / self.track.rate

    def _on_chunk_done(self) -> None:
        self._synthesis = None
        # Where chunks went together, each is taken to have its share of the sound.
        characters = list(accumulate(map(len, self._current_texts)))
        samples = self.track.length - self._current_start
        for text, characters_so_far in zip(self._current_texts, characters, strict=True):
            end = self._current_start + samples * characters_so_far // characters[-1]
            self._chunk_ends.append(end)
            if ends_sentence(text):
                self._sentence_ends.append(end)
                self._is_skipping = False
        if self._skip_waits_at is not None:
            self._skip_sentence_at(self._skip_waits_at)
        self._times.end_chunk(self.track.length)
        self.advance()

    def _on_failure(self, error: Exception) -> None:
        """Goes on without the voice. An error that is not one for the user is raised instead."""
        if not isinstance(error, TalkError):
            raise error
        self.error = error
        self.voice_failed = True
        self._synthesis = None
        self._plan.cancel.request()
        self._times.end_chunk(self.track.length)
        self.advance()
