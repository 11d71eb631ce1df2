"""The built-in lexicon of what programmers say, indexed by letters and by sound."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from talk.once import once
from talk.stt.terms.dictionary import COMMON_COUNT, FEWEST_LETTERS, real_words
from talk.stt.terms.entries import Entry, data_text, entries, letters_of, ways_to_say
from talk.stt.terms.homophones import Homophones
from talk.text.phonetics import fine_sounds

CACHED_WORDS = 3000
RARE_COUNT = 300  # in the dictionary. A term that is rarer than this is seldom meant in its everyday sense
_ENDINGS = ("s", "es", "d", "ed", "ing")
_SYMBOLS = {"+": " plus", "#": " sharp"}
_SYMBOL_OR_FIRST_DOT = re.compile(r"[+#]|^\.")


class Reading(NamedTuple):
    """One way to say a term."""

    entry: Entry
    sound: str  # as the entry gives it, or nothing for the term's own spelling
    letters: str  # of that sound or spelling


class Word(NamedTuple):
    """What is known of one word of a transcript."""

    letters: str
    frequency: int  # its count in the dictionary
    is_real: bool
    term: str  # the letters of the term that it is a form of, if any
    is_about_code: bool
    sounds: tuple[str, str]  # with its capitals read one by one, and with them read as a word


class Lexicon:
    """The terms, and the rules for those that sound like everyday words."""

    def __init__(self) -> None:
        self.homophones = Homophones()
        self.by_spelling: dict[str, Entry] = {}  # in lower case
        self.by_letters: dict[str, Reading] = {}
        self.word = lru_cache(CACHED_WORDS)(self._describe)
        self._dictionary = real_words("en")
        self._code_words = frozenset(data_text("code_words.txt").split())
        self._readings: list[Reading] = []
        phrases: list[str] = []
        for entry in entries(data_text("lexicon.txt")):
            self.by_spelling.setdefault(entry.spelling.lower(), entry)
            for sound in ("", *entry.sounds):
                written = sound or _symbols_as_words(entry.spelling)
                reading = Reading(entry, sound, letters_of(written))
                self.by_letters.setdefault(reading.letters, reading)
                for phrase in ways_to_say(written):
                    phrases.append(phrase)
                    self._readings.append(reading)
        self._sounds = fine_sounds(phrases)

    def sounding_like(
        self, sounds: Sequence[str], least_likenesses: Sequence[float]
    ) -> Iterator[tuple[int, Reading, float]]:
        """Yields the index of a sound, a reading that is like enough to it, and their likeness from 0 to 1."""
        if not sounds:
            return
        table = process.cdist(self._sounds, sounds, scorer=Indel.normalized_similarity)
        rows, columns = np.nonzero(table >= np.array(least_likenesses, table.dtype))
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            yield column, self._readings[row], float(table[row, column])

    def is_common_word(self, word: str) -> bool:
        return self._dictionary.is_common(word.lower())

    def _describe(self, written: str) -> Word:
        lower = written.lower()
        frequency = self._dictionary.count(lower)
        least_frequency = 1 if len(lower) >= FEWEST_LETTERS else COMMON_COUNT
        forms = forms_of(lower)
        term = next((form for form in forms if form in self.by_spelling), "")
        is_rare_term = bool(term) and frequency < RARE_COUNT
        is_lone_letter = len(written) == 1 and written != "a"
        sounds = fine_sounds(ways_to_say(written.upper() if is_lone_letter else written))
        return Word(
            letters_of(lower),
            frequency,
            is_real=frequency >= least_frequency or lower.isdigit(),
            term=term,
            is_about_code=is_rare_term or not self._code_words.isdisjoint(forms),
            sounds=(sounds[0], sounds[-1]),
        )


lexicon = once(Lexicon)


def forms_of(word: str) -> list[str]:
    """Returns the word, and what it may be with an ending added: "cache" and "cach" for "caching"."""
    forms = [word]
    for ending in _ENDINGS:
        stem = word.removesuffix(ending)
        if stem != word and len(stem) > 2:
            forms += [stem, f"{stem}e"] if ending == "ing" else [stem]
    return forms


def _symbols_as_words(spelling: str) -> str:
    return _SYMBOL_OR_FIRST_DOT.sub(lambda symbol: _SYMBOLS.get(symbol[0], "dot "), spelling)
