"""Finds where in a track each word starts: as the synthesizer says, or else by its share of the chunk's letters."""

from collections import deque
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from talk.tts.synthesizer import Speech

LETTERS_PER_S = 16  # paces a chunk until its real length is known
VOICED_LEVEL = 0.01
PAUSE_LETTERS = 3  # what a comma or a full stop is worth


class _Chunk:
    """The words of one chunk, and what is known of their places. Those are in samples from the start of the track."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.letters_before = list(accumulate(map(_letters_with_gap, words[:-1]), initial=0))  # for each word
        self.total_letters = self.letters_before[-1] + len(words[-1])
        self.word_starts: list[int] = []  # the synthesizer's own
        # The first and last loud samples: silence at either end must neither delay nor stretch the words.
        self.voiced: tuple[int, int] | None = None
        self.end: int | None = None
        self.words_reported = 0


class WordTimes:
    """Follows the chunks as they are added to a track, and tells which words have begun to sound."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._chunks: deque[_Chunk] = deque()  # those with words that are still to be reported
        self._latest = _Chunk([""])

    def begin_chunk(self, words: list[str]) -> None:
        self._latest = _Chunk(words)
        self._chunks.append(self._latest)

    def add(self, speech: Speech, position: int) -> None:
        """Takes note of speech for the latest chunk, which starts at that sample of the track."""
        chunk = self._latest
        chunk.word_starts += [position + round(start_s * self._rate) for start_s in speech.word_starts]
        loud = np.flatnonzero(np.abs(speech.samples) > VOICED_LEVEL)
        if len(loud):
            first_loud = chunk.voiced[0] if chunk.voiced else position + int(loud[0])
            chunk.voiced = (first_loud, position + int(loud[-1]))

    def end_chunk(self, position: int) -> None:
        """Takes note that the latest chunk ends at that sample of the track."""
        self._latest.end = position

    @property
    def waiting(self) -> list[str]:
        """The words that have not been reported as started."""
        return [word for chunk in self._chunks for word in chunk.words[chunk.words_reported :]]

    @property
    def unvoiced_s(self) -> float:
        """About how much of the latest chunk is still to be synthesized."""
        first_loud, last_loud = self._latest.voiced or (0, 0)
        expected_s = self._latest.total_letters / LETTERS_PER_S
        voiced_s = (last_loud - first_loud) / self._rate
        return max(expected_s - voiced_s, 0)

    def newly_started(self, played_samples: float) -> Iterator[str]:
        """Yields the words that have started since the last call."""
        while self._chunks:
            chunk = self._chunks[0]
            start = self._next_word_start(chunk)
            if start is None or start >= played_samples:
                return
            word = chunk.words[chunk.words_reported]
            chunk.words_reported += 1
            if chunk.words_reported == len(chunk.words):
                self._chunks.popleft()
            yield word

    def _next_word_start(self, chunk: _Chunk) -> float | None:
        """Returns the sample at which the chunk's first unreported word starts, or None if that is not known yet."""
        if chunk.words_reported < len(chunk.word_starts):
            return chunk.word_starts[chunk.words_reported]
        if chunk.word_starts or not chunk.voiced:  # the synthesizer has not placed this word, or has made no sound
            return chunk.end
        first_loud, last_loud = chunk.voiced
        length_samples: float = last_loud - first_loud
        if chunk.end is None:
            length_samples = max(length_samples, chunk.total_letters / LETTERS_PER_S * self._rate)
        return first_loud + length_samples * chunk.letters_before[chunk.words_reported] / chunk.total_letters


def _letters_with_gap(word: str) -> int:
    """Returns how many letters' time the word takes, with the space or the pause after it."""
    letters = len(word) + 1
    if word[-1] in ",;:.!?":
        letters += PAUSE_LETTERS
    return letters
