"""One reply, from its text as that arrives to the record of which words have sounded."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from talk.audio.player import Track
from talk.engines.protocols import Cancel, Speech, Synthesizer
from talk.log import trace
from talk.session.jobs import Jobs
from talk.session.voicing import voiced
from talk.text.sentences import Splitter
from talk.text.speakable import speakable
from talk.turn.events import Spoke

AHEAD_S = 6.0  # synthesized ahead of the speaker: ample against a gap, and little to waste on an interruption
CLOSING_S = 0.7


@dataclass(frozen=True)
class Voice:
    synthesizer: Callable[[], Synthesizer]
    rate: int
    fade_ms: float


class Reply:
    """Synthesizes from the moment that it has text, but is silent until the conductor plays its track.

    With no voice, each word counts as said as soon as it is written.
    """

    def __init__(self, jobs: Jobs, voice: Voice | None, eager: bool = False, skip: int = 0) -> None:
        """`skip` is the `pieces_played` of an earlier reply with the same text, which this one takes up."""
        self._jobs, self._voice = jobs, voice
        self._to_skip, self._piece_ends = skip, [0] * skip
        self.text = ""  # as it was written
        self._splitter = Splitter(eager)
        self._pieces: deque[str] = deque()
        self._previous = ""
        self._unplaced: deque[str] = deque()
        self._placed: deque[tuple[int, str]] = deque()  # words by the sample at which they start
        self._synthesis: Cancel | None = None
        self._written = False
        self.source = Cancel()  # the job that writes the text
        self.track = Track(voice.rate if voice else 1)
        self.said: list[str] = []
        self.interrupted = False
        self.error: Exception | None = None
        self.text_at: float | None = None
        self.sound_at: float | None = None
        self.audible_at: float | None = None

    def write(self, text: str) -> None:
        self.text += text
        self._pieces += self._splitter.feed(text)
        self.advance()

    def finish(self, error: Exception | None = None) -> None:
        self._pieces += self._splitter.finish()
        self._written, self.error = True, error
        self.advance()

    def cancel(self) -> None:
        self.interrupted = self.track.held = True
        self.source.request()
        if self._synthesis:
            self._synthesis.request()

    def advance(self) -> None:
        while self._pieces and not self._synthesis and self.track.buffered_s < AHEAD_S:
            piece = speakable(self._pieces.popleft())
            if piece and self._to_skip:
                self._to_skip -= 1
            elif piece:
                self._begin(piece)
        self.track.closed = self._written and not (self._pieces or self._synthesis)

    @property
    def pieces_played(self) -> int:
        return bisect_right(self._piece_ends, self.track.played)

    @property
    def closing(self) -> bool:
        return self.track.closed and self.track.played > 0 and self.track.buffered_s < CLOSING_S

    def newly_said(self) -> Iterator[Spoke]:
        track = self.track
        if track.played and self.audible_at is None:
            self.audible_at = self._jobs.now()
        while self._placed and (self._placed[0][0] < track.played or not self._voice or track.finished):
            _, word = self._placed.popleft()
            self.said.append(word)
            yield Spoke(word)

    def _begin(self, piece: str) -> None:
        trace("synthesizing %d words", len(piece.split()))
        if self.text_at is None:
            self.text_at = self._jobs.now()
        self._unplaced += piece.split()
        voice, previous, self._previous = self._voice, self._previous, piece
        if not voice:
            self._place_rest()
            return

        def synthesize(_: Cancel) -> Iterator[tuple[Speech, float]]:
            synthesizer, began = voice.synthesizer(), self._jobs.now()
            for speech in voiced(synthesizer, piece, previous, voice.rate, voice.fade_ms):
                yield speech, self._jobs.now() - began

        self._synthesis = self._jobs.start("voice", synthesize, self._add, self._piece_done)

    def _add(self, result: tuple[Speech, float]) -> None:
        speech, took_s = result
        if self.sound_at is None:
            trace("first sound after %.0f ms", 1000 * took_s)
            # The next chunk takes up to about twice as long as this one did, and must come before this one ends.
            self.sound_at, self.track.cushion_s = self._jobs.now(), min(2 * took_s, AHEAD_S / 2)
        for start_s in speech.word_starts[: len(self._unplaced)]:
            self._placed.append((self.track.length + round(start_s * self.track.rate), self._unplaced.popleft()))
        self.track.add(speech.samples)

    def _piece_done(self) -> None:
        self._synthesis = None
        self._piece_ends.append(self.track.length)
        self._place_rest()
        self.advance()

    def _place_rest(self) -> None:
        self._placed += [(self.track.length, word) for word in self._unplaced]
        self._unplaced.clear()
