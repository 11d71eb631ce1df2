"""Where in a track each word starts: as the synthesizer says, or else by its share of the piece's letters."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from talk.tts.synthesizer import Speech

LETTERS_PER_S = 16  # paces a piece until its real length is known
VOICED_LEVEL = 0.01
PAUSE_LETTERS = 3  # what a comma or a full stop is worth


@dataclass
class _Piece:
    words: list[str]
    starts: list[int] = field(default_factory=list)  # the synthesizer's own
    voiced: tuple[int, int] | None = None  # silence at either end must neither delay nor stretch the words
    end: int | None = None
    given: int = 0

    def __post_init__(self) -> None:
        sizes = [len(word) + 1 + PAUSE_LETTERS * (word[-1] in ",;:.!?") for word in self.words[:-1]]
        self.letters = [0, *accumulate([*sizes, len(self.words[-1])])]


class WordTimes:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._pieces: deque[_Piece] = deque()
        self._latest = _Piece([""])

    def begin(self, words: list[str]) -> None:
        self._latest = _Piece(words)
        self._pieces.append(self._latest)

    def add(self, speech: Speech, at: int) -> None:
        piece = self._latest
        piece.starts += [at + round(start_s * self._rate) for start_s in speech.word_starts]
        if len(loud := np.flatnonzero(np.abs(speech.samples) > VOICED_LEVEL)):
            piece.voiced = (piece.voiced[0] if piece.voiced else at + int(loud[0]), at + int(loud[-1]))

    def end(self, at: int) -> None:
        self._latest.end = at

    @property
    def waiting(self) -> list[str]:
        return [word for piece in self._pieces for word in piece.words[piece.given :]]

    @property
    def unvoiced_s(self) -> float:
        """About how much of the latest piece is still to be synthesized."""
        first, last = self._latest.voiced or (0, 0)
        return max(self._latest.letters[-1] / LETTERS_PER_S - (last - first) / self._rate, 0)

    def due(self, played: float) -> Iterator[str]:
        """The words that have started since the last call."""
        while self._pieces and (start := self._next_start(piece := self._pieces[0])) is not None and start < played:
            piece.given += 1
            if piece.given == len(piece.words):
                self._pieces.popleft()
            yield piece.words[piece.given - 1]

    def _next_start(self, piece: _Piece) -> float | None:
        if piece.given < len(piece.starts):
            return piece.starts[piece.given]
        if piece.starts or not piece.voiced:
            return piece.end
        first, last = piece.voiced
        length: float = last - first
        if piece.end is None:
            length = max(length, piece.letters[-1] / LETTERS_PER_S * self._rate)
        return first + length * piece.letters[piece.given] / piece.letters[-1]
