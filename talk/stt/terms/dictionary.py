"""The real words of a language, rare ones too: "pedantic" is not a misspelling of "pydantic"."""

import gzip
import json
import re
from bisect import bisect_left
from functools import lru_cache
from importlib.resources import files

FEWEST_LETTERS = 4  # of a real word. Almost anything shorter is in the list
COMMON_COUNT = 1000  # about 19,000 English words have this count or more
SMALL_WORD_COUNT = 1e6  # and about 200 have this one, such as "is" and "get"
CACHED_WORDS = 5000
_BRITISH_S = re.compile(r"(?<=\w{3}[iy])s(?=e[sdr]?$|ing$|ations?$)")
_BRITISH_U = re.compile(r"(?<=\w{3}o)u(?=r)")


class Dictionary:
    """The words of a language in lower case, each with how often it came in a great many subtitles.

    They are looked up in the text of their JSON file, which has one on each line and in order. Parsed, it would take
    five times the memory, and a tenth of a second to load.
    """

    def __init__(self, counts_json: bytes) -> None:
        self._text = counts_json
        self.is_empty = not counts_json
        self.count = lru_cache(CACHED_WORDS)(self._look_up)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and len(word) >= FEWEST_LETTERS and self.count(word) > 0

    def is_common(self, word: str) -> bool:
        return self.count(word) >= COMMON_COUNT

    def _look_up(self, word: str) -> int:
        """Returns the word's count, or 0."""
        places = range(self._text.find(b'"'), self._text.rfind(b"\n"))
        index = bisect_left(places, word, key=lambda place: self._entry_at(place)[0])
        if index == len(places):
            return 0
        found, count = self._entry_at(places[index])
        return count if found == word else 0

    def _entry_at(self, place: int) -> tuple[str, int]:
        """Returns the word and the count on the line that holds this byte."""
        start = self._text.rfind(b"\n", 0, place) + 1
        line = self._text[start : self._text.find(b"\n", place)]
        quoted, _, count = line.rpartition(b":")
        word = json.loads(quoted) if b"\\" in quoted else quoted.decode().strip(' "')
        return word, int(count.rstrip(b",\r"))


class EnglishDictionary(Dictionary):
    """Also has "customise" and "colour", where the list has only the American spellings."""

    def _look_up(self, word: str) -> int:
        american = _BRITISH_U.sub("", _BRITISH_S.sub("z", word))
        count = super()._look_up(word)
        return count if count or american == word else super()._look_up(american)


@lru_cache(maxsize=2)  # the user's language, and English for the lexicon
def real_words(language: str) -> Dictionary:
    """Returns the language's dictionary, which is empty if it has no word list."""
    counts = files("spellchecker") / "resources" / f"{language}.json.gz"
    if not counts.is_file():
        return Dictionary(b"")
    kind = EnglishDictionary if language == "en" else Dictionary
    return kind(gzip.decompress(counts.read_bytes()).strip())
