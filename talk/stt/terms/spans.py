"""Cuts a transcript into the short runs of words that a term may have been written as."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from talk.text.words import WORD

MOST_WORDS = 7  # in which one term may have been written
NEAR_WORDS = 10  # on each side of a span, that count as its context
ARTICLES = frozenset(("a", "an", "the", "that", "this", "these", "those", "each", "every", "our", "your", "my", "new"))
_POSSESSIVES = ("'s", "’s")
_SENTENCE_BREAK = re.compile(r"(?<!\b[A-Z])\.\s|[!?;:\"“”()。，]")  # not the full stop after an initial


class Span(NamedTuple):
    """A run of words in one sentence."""

    start: int
    end: int
    words: tuple[str, ...]  # as they were written
    sentence: tuple[str, ...]  # all the words of the sentence, in lower case
    first: int  # the index among those of the span's first word

    @property
    def words_before(self) -> tuple[str, ...]:
        return self.sentence[max(self.first - NEAR_WORDS, 0) : self.first]

    @property
    def words_after(self) -> tuple[str, ...]:
        after = self.first + len(self.words)
        return self.sentence[after : after + NEAR_WORDS]

    @property
    def follows_article(self) -> bool:
        return self.first > 0 and self.sentence[self.first - 1] in ARTICLES


def spans(text: str) -> Iterator[Span]:
    """Yields each short run of words within a sentence, with and without a last "'s"."""
    for found in _sentences(text):
        written = tuple(match[0] for match in found)
        sentence = tuple(map(str.lower, written))
        for first, first_match in enumerate(found):
            for last in range(first, min(first + MOST_WORDS, len(found))):
                words = written[first : last + 1]
                end = found[last].end()
                yield Span(first_match.start(), end, words, sentence, first)
                if words[-1].endswith(_POSSESSIVES):
                    bare = (*words[:-1], words[-1][: -len("'s")])
                    yield Span(first_match.start(), end - len("'s"), bare, sentence, first)


def _sentences(text: str) -> Iterator[list[re.Match[str]]]:
    """Yields the words of each sentence."""
    start = 0
    for pause in _SENTENCE_BREAK.finditer(text):
        yield list(WORD.finditer(text, start, pause.start()))
        start = pause.end()
    yield list(WORD.finditer(text, start))
