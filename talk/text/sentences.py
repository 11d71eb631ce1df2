"""Cuts text into the chunks that are synthesized, as it arrives. The first is short, so that speech starts early."""

import re
from collections.abc import Iterator

from talk.text.blocks import WithoutBlocks
from talk.text.code_spans import is_inside_code_span
from talk.text.diffs import WithRemovalsMarked
from talk.text.markup import escaped_in_line
from talk.text.operators import is_inside_type
from talk.text.speech_tags import ends_inside_tag, without_tags

LONGEST_CHARACTERS = 240  # in a chunk
CLAUSE_WORDS = (1, 4, 14)  # fewest words at which a comma ends the first chunk, the second, and any other
PHRASE_WORDS = 4  # fewest words at which a new phrase ends the first chunk
WRAPPED_CHARACTERS = 60  # a line of this length may have been broken only to fit a width
EARLY_LETTERS = 8  # half a second of speech
# fmt: off
ABBREVIATIONS = frozenset({"mr.", "mrs.", "ms.", "dr.", "prof.", "st.", "vs.", "e.g.", "i.e.", "approx.", "sra."})
PHRASE_OPENERS = frozenset({
    "and", "but", "because", "which", "where", "when", "while", "although", "if", "unless", "until", "with",
    "without", "after", "before", "during", "since",
})
# fmt: on
_CLOSERS = "\"'”’)]*_」"
_SENTENCE_MARKS = tuple(".!?…。！？؟।")
_CLAUSE_MARKS = tuple(",;:—，；、")
_PLAIN_WORDS = re.compile(r"[^\W\d_]++(?:[ '’][^\W\d_]++)*+")
# The next word that is known to be whole, with the space before it.
_TOKEN = re.compile(
    r"\s*+(?:"
    rf"[^\s。！？，；、]{{0,{LONGEST_CHARACTERS - 1}}}+[。！？，；、]"  # Chinese or Japanese, up to its punctuation
    rf"|\S{{{LONGEST_CHARACTERS}}}"  # as much of a very long word as fits a chunk
    r"|\S++(?=\s))"
)
_LINK_OR_KEY = r"://|data:|^[A-Za-z\d]+$"


class Splitter:
    """Cuts a stream of text into chunks, which do not depend on how the text arrives.

    With `eager`, the first is also cut at a phrase with no comma. Reasoning is left out, a table becomes
    sentences, and a code block one short chunk, which `speakable` announces.
    """

    def __init__(self, eager: bool = False) -> None:
        self._eager = eager
        self._blocks = WithoutBlocks()
        self._diffs = WithRemovalsMarked()
        self._in_long_string = False  # a link or a key that is longer than a chunk
        self._unread = ""
        self._words: list[str] = []  # of the chunk that is being built
        self._chunk_count = 0
        self._early_cuts = 0  # the chunks from `cut_early`, which the count above leaves out
        self._line_characters = 0
        self.line_ends: set[int] = set()  # the index of each chunk that ends an item, a row or a paragraph

    def feed(self, text: str) -> list[str]:
        """Returns the chunks that this text completes."""
        return self._split(self._diffs.feed(self._blocks.feed(text)))

    def finish(self) -> list[str]:
        """Returns the last chunks, at the end of the stream."""
        rest = self._diffs.feed(self._blocks.finish()) + self._diffs.finish()
        chunks = self._split(f"{rest} ")
        if self._words:
            chunks.append(self._cut())
        self._end_line(next_word="")
        return chunks

    def cut_early(self) -> tuple[str, str] | None:
        """Takes the chunk so far, and returns it with the start of its next word.

        Returns None unless these are plain words, which nothing later can change, and enough of them.
        """
        chunk = " ".join(self._words)
        next_word = self._unread.lstrip(" ")
        letter_count = sum(map(len, self._words))
        if letter_count < EARLY_LETTERS or not _PLAIN_WORDS.fullmatch(f"{chunk} {next_word}"):
            return None
        self._words = []
        self._early_cuts += 1
        return chunk, next_word

    def _split(self, text: str) -> list[str]:
        text = self._unread + text
        chunks: list[str] = []
        position = 0
        while token := _TOKEN.match(text, position):
            position = token.end()
            chunks += self._add(token[0])
        self._unread = _with_short_margin(text[position:])
        return chunks

    def _add(self, token: str) -> Iterator[str]:
        """Adds a word, given with the space before it, and yields the chunks that end before or after it."""
        word = token.lstrip()
        if self._in_long_string and word == token and word.isascii():
            return  # the rest of that string is not said
        self._in_long_string = len(word) == LONGEST_CHARACTERS and bool(re.search(_LINK_OR_KEY, word))
        follows_line_break = "\n" in token
        if self._words and (follows_line_break or self._breaks_before(word)):
            yield self._cut()
        if follows_line_break:
            self._end_line(next_word=word)
        self._line_characters += len(word) + 1
        begins_line = self._chunk_count == 0 or follows_line_break
        if not (self._words or begins_line) and len(word) < LONGEST_CHARACTERS:
            self._words.append(escaped_in_line(word))  # the chunk will be read alone, as if it began a line
        else:
            self._words.append(word)
        if self._breaks_after(word):
            yield self._cut()

    def _end_line(self, next_word: str) -> None:
        """Adds the latest chunk to `line_ends`, unless the line was empty or was only wrapped."""
        is_wrapped = self._line_characters >= WRAPPED_CHARACTERS and next_word[:1].islower()
        if self._line_characters and not is_wrapped:
            self.line_ends.add(self._chunk_count + self._early_cuts - 1)
        self._line_characters = 0

    def _breaks_before(self, word: str) -> bool:
        may_cut_at_phrase = self._eager and self._chunk_count == 0 and len(self._words) >= PHRASE_WORDS
        if may_cut_at_phrase and word in PHRASE_OPENERS:
            return not self._is_inside_pair()
        return len(" ".join([*self._words, word])) > LONGEST_CHARACTERS

    def _breaks_after(self, word: str) -> bool:
        if not word[-1].isalnum() and self._is_inside_pair():
            return False
        if ends_sentence(word) and word != "??":  # by itself, that is an operator
            numbers_a_list = len(self._words) == 1 and re.fullmatch(r"\d{1,2}\.", word)
            return not (numbers_a_list or is_abbreviation(word))
        if word.startswith(":") and len(word) > 1:  # an emoji's code, such as :x:, belongs with the words after it
            return False
        fewest_words = CLAUSE_WORDS[min(self._chunk_count, len(CLAUSE_WORDS) - 1)]
        return len(self._words) >= fewest_words and word.rstrip(_CLOSERS).endswith(_CLAUSE_MARKS)

    def _is_inside_pair(self) -> bool:
        """Returns whether the chunk ends within something that is read as a whole, such as a code span."""
        chunk = " ".join(self._words)
        is_struck_out = chunk.count("~~") % 2 == 1
        return is_struck_out or ends_inside_tag(chunk) or is_inside_code_span(chunk) or is_inside_type(chunk)

    def _cut(self) -> str:
        chunk = " ".join(self._words)
        self._words = []
        self._chunk_count += 1
        return chunk


def ends_sentence(text: str) -> bool:
    """Returns whether the text ends on a full stop or its like, before any closing quotes and speech tags."""
    return without_tags(text).rstrip().rstrip(_CLOSERS).endswith(_SENTENCE_MARKS)


def split(text: str) -> list[str]:
    """Cuts a whole text into chunks."""
    splitter = Splitter()
    return splitter.feed(text) + splitter.finish()


def is_abbreviation(word: str) -> bool:
    return word.lower().lstrip("(") in ABBREVIATIONS or bool(re.fullmatch(r"([A-Z]\.)+", word))


def _with_short_margin(text: str) -> str:
    """Cuts the white space at the start of the text to one character, which is a line break if it held one."""
    word = text.lstrip()
    space = text.removesuffix(word)
    margin = "\n" if "\n" in space else space[:1]
    return margin + word
