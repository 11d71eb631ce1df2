"""Cuts text into the pieces that are synthesized, as it arrives. The first is short, so that speech starts early."""

import re

from talk.text.blocks import WithoutBlocks
from talk.text.speech_tags import is_inside, without_tags

LONGEST = 240  # characters in a piece
CLAUSE_WORDS = (1, 4, 14)  # fewest words at which a comma ends the first piece, the second, and any other
PHRASE_WORDS = 4
EARLY_LETTERS = 8  # half a second of speech
# fmt: off
ABBREVIATIONS = frozenset({"mr.", "mrs.", "ms.", "dr.", "prof.", "st.", "vs.", "e.g.", "i.e.", "approx.", "sra."})
PHRASE_OPENERS = frozenset({
    "and", "but", "because", "which", "where", "when", "while", "although", "if", "unless", "until", "with",
    "without", "after", "before", "during", "since",
})
# fmt: on
_CLOSERS = "\"'”’)]*_`」"
_PLAIN = re.compile(r"[^\W\d_]++(?:[ '’][^\W\d_]++)*+")
_TOKEN = re.compile(rf"\s*+(?:([^\s。！？，；、]{{0,{LONGEST - 1}}}+[。！？，；、])|(\S{{{LONGEST}}})|(\S++)(?=\s))")


class Splitter:
    """The pieces do not depend on how the text was chunked. `eager` also cuts the first at a phrase with no comma.

    Reasoning is left out, and a code block or table becomes one short piece, which `speakable` announces.
    """

    def __init__(self, eager: bool = False) -> None:
        self._eager = eager
        self._blocks = WithoutBlocks()
        self._in_string = False
        self._unread = ""
        self._words: list[str] = []
        self._count = 0

    def feed(self, text: str) -> list[str]:
        return self._pieces(self._blocks.feed(text))

    def finish(self) -> list[str]:
        pieces = self._pieces(f"{self._blocks.finish()} ")
        return [*pieces, self._cut()] if self._words else pieces

    def cut_early(self) -> tuple[str, str] | None:
        """The piece so far and the start of its next word, if they are words that nothing later can change."""
        piece, next_word = " ".join(self._words), self._unread.lstrip(" ")
        if sum(map(len, self._words)) < EARLY_LETTERS or not _PLAIN.fullmatch(f"{piece} {next_word}"):
            return None
        self._words = []
        return piece, next_word

    def _pieces(self, text: str) -> list[str]:
        text, at, pieces = self._unread + text, 0, []
        while token := _TOKEN.match(text, at):
            at, word = token.end(), token[0].lstrip()
            if self._in_string and word == token[0] and word.isascii():
                continue  # the rest of a link or a key that is longer than a piece
            self._in_string = len(word) == LONGEST and bool(re.search(r"://|data:|^[A-Za-z\d]+$", word))
            if self._words and ("\n" in token[0] or self._breaks_before(word)):
                pieces.append(self._cut())
            self._words.append(word)
            if self._breaks_after(word):
                pieces.append(self._cut())
        word = text[at:].lstrip()
        space = text[at : len(text) - len(word)]
        self._unread = ("\n" if "\n" in space else space[:1]) + word
        return pieces

    def _breaks_before(self, word: str) -> bool:
        if self._eager and not self._count and len(self._words) >= PHRASE_WORDS and word in PHRASE_OPENERS:
            return not is_inside(" ".join(self._words))
        return len(" ".join([*self._words, word])) > LONGEST

    def _breaks_after(self, word: str) -> bool:
        if not word[-1].isalnum() and is_inside(" ".join(self._words)):
            return False
        if ends_sentence(word):
            numbers_a_list = len(self._words) == 1 and re.fullmatch(r"\d{1,2}\.", word)
            return not (
                numbers_a_list or word.lower().lstrip("(") in ABBREVIATIONS or re.fullmatch(r"([A-Z]\.)+", word)
            )
        enough = len(self._words) >= CLAUSE_WORDS[min(self._count, len(CLAUSE_WORDS) - 1)]
        return enough and word.rstrip(_CLOSERS).endswith(tuple(",;:—，；、"))

    def _cut(self) -> str:
        piece, self._words = " ".join(self._words), []
        self._count += 1
        return piece


def ends_sentence(text: str) -> bool:
    return without_tags(text).rstrip().rstrip(_CLOSERS).endswith(tuple(".!?…。！？؟।"))


def split(text: str) -> list[str]:
    splitter = Splitter()
    return splitter.feed(text) + splitter.finish()
