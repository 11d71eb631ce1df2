"""Cuts a reply's text, as it arrives, into the chunks that are synthesized."""

import math
from collections.abc import Callable

from talk.text.sentences import Splitter
from talk.tts.synthesizer import ClauseBreak
from talk.tts.word_times import LETTERS_PER_S

SPLIT_STEP_CHARACTERS = 2000
# A clause is begun before it is all written only if it is being written this many times quicker than it is spoken.
WRITING_LEAD = 3
LOW_BUFFER_S = 0.2  # of sound left, at which a clause that is still being written is voiced further


class TextChunker:
    """Collects the text, and cuts it into `chunks` only when it is asked to."""

    def __init__(self, now: Callable[[], float], eager: bool) -> None:
        self._now = now
        self._splitter = Splitter(eager)
        self._characters_split = 0
        self._began_at = 0.0
        self.text = ""
        self.chunks: list[str] = []
        self.clause_breaks: dict[int, ClauseBreak] = {}  # by the index of the chunk that each ends
        self.line_ends = self._splitter.line_ends
        self.is_complete = False  # no more text will come

    def add(self, text: str) -> None:
        if not self.text:
            self._began_at = self._now()
        self.text += text

    def split(self, enough_chunks: float = math.inf) -> None:
        """Cuts chunks from the text, but stops at enough of them, so that a long text starts as soon as a short one."""
        while self._characters_split < len(self.text) and len(self.chunks) < enough_chunks:
            part = self.text[self._characters_split : self._characters_split + SPLIT_STEP_CHARACTERS]
            self.chunks += self._splitter.feed(part)
            self._characters_split += len(part)
        if self._characters_split == len(self.text) and self.is_complete:
            self.chunks += self._splitter.finish()

    def cut_early(self, buffered_s: float) -> None:
        """Makes a chunk of the opening clause as far as it is written, if the voice is waiting for it."""
        if not self._is_early_cut_due(buffered_s):
            return
        if cut := self._splitter.cut_early():
            chunk, next_word = cut
            self.clause_breaks[len(self.chunks)] = ClauseBreak(next_word)
            self.chunks.append(chunk)

    def _is_early_cut_due(self, buffered_s: float) -> bool:
        if self.chunks:
            is_clause_open = len(self.chunks) - 1 in self.clause_breaks
            return is_clause_open and buffered_s < LOW_BUFFER_S
        writing_s = self._now() - self._began_at
        speaking_s = len(self.text) / LETTERS_PER_S
        return WRITING_LEAD * writing_s <= speaking_s
