"""A reply's text as it arrives, cut into the pieces that are synthesized."""

import math
from collections.abc import Callable

from talk.text.sentences import Splitter
from talk.tts.synthesizer import ClauseBreak
from talk.tts.word_times import LETTERS_PER_S

SPLIT_AT_ONCE = 2000  # characters
# A clause is begun before it is all written only if it is being written this many times quicker than it is spoken.
WRITING_LEAD = 3
RUNWAY_S = 0.2  # of sound left, at which a clause that is still being written is voiced further


class TextChunker:
    def __init__(self, now: Callable[[], float], eager: bool) -> None:
        self._now, self._splitter = now, Splitter(eager)
        self._split_to, self._began_at = 0, 0.0
        self.text = ""
        self.pieces: list[str] = []
        self.clause_breaks: dict[int, ClauseBreak] = {}  # by the piece that each ends
        self.is_over = False

    def add(self, text: str) -> None:
        if not self.text:
            self._began_at = self._now()
        self.text += text

    def split(self, pieces: float = math.inf) -> None:
        """Only until there are that many, so that a long text starts as soon as a short one."""
        while self._split_to < len(self.text) and len(self.pieces) < pieces:
            part = self.text[self._split_to : self._split_to + SPLIT_AT_ONCE]
            self.pieces += self._splitter.feed(part)
            self._split_to += len(part)
        if self._split_to == len(self.text) and self.is_over:
            self.pieces += self._splitter.finish()

    def cut_early(self, buffered_s: float) -> None:
        """Makes a piece of the opening clause as far as it is written, if the voice is waiting for it."""
        if self.pieces:
            is_time = len(self.pieces) - 1 in self.clause_breaks and buffered_s < RUNWAY_S
        else:
            is_time = WRITING_LEAD * (self._now() - self._began_at) <= len(self.text) / LETTERS_PER_S
        if is_time and (early := self._splitter.cut_early()):
            self.clause_breaks[len(self.pieces)] = ClauseBreak(next_word=early[1])
            self.pieces.append(early[0])
