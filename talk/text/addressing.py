"""Finds out whether the user is talking to someone by name, and not about them."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from talk.text.control_words import plain
from talk.text.phonetics import likeness, phonetic_key
from talk.text.words import WORD, words

# These may come before a name.
GREETINGS = frozenset({"hey", "hi", "hello", "ok", "okay", "and", "now", "so", "oh", "um", "uh", "oye", "hola"})
MOST_GREETINGS = 2
# After a name these make it the sentence's subject: "Iris said that it works".
ABOUT = frozenset({"is", "was", "has", "had", "said", "says", "thinks", "wrote", "told", "wants", "needs", "and"})
LONG_NAME_CONSONANTS = 3  # from which on the vowels may be misheard
_LONG_VOWEL = re.compile(r"(?<![aeiou])[aeiou](?=[^aeiouy]e$)")  # a silent e lengthens it: "Kate" is not "cat"
# But not the marks that begin the next word, as in ".env", "../src" or "-5".
_PUNCTUATION = re.compile(r"(?:(?!(?<=\s)(?:\.\w|\.\.?/|--?\w))[\s,.!?;:…—，。！？、-])*")


class Opening(NamedTuple):
    """Some of a text's first words, which may be a name."""

    said: list[str]  # as `words` gives them
    after: str  # all the text after them

    @property
    def rest(self) -> str:
        """The text after them, without the punctuation that sets them off."""
        return _PUNCTUATION.sub("", self.after, count=1)


def openings(text: str, name_length: int) -> Iterator[Opening]:
    """Yields each run of words that opens the text or follows its greetings, and may be a name of so many words."""
    most_words = name_length + 1  # a recognizer may write one word as two
    found = list(islice(WORD.finditer(text), MOST_GREETINGS + most_words))
    said = [plain(word[0]) for word in found]
    greetings = list(takewhile(GREETINGS.__contains__, said[:MOST_GREETINGS]))
    for first in range(len(greetings) + 1):
        for last in range(first, min(first + most_words, len(found))):
            yield Opening(said[first : last + 1], text[found[last].end() :])


def without_address(text: str, name: str) -> str | None:
    """Returns the text without the name that opens it, or that closes it after a comma. None if it has neither."""
    name_words = words(name.replace("_", " "))
    name_key = _key(name_words)
    if not name_key:
        return None
    for opening in openings(text, len(name_words)):
        if _is_opening_address(_key(opening.said), name_key, opening.after):
            return opening.rest
    before, comma, last_clause = text.rpartition(",")
    closing = words(last_clause)
    is_called_last = comma and len(closing) <= len(name_words) + 1 and _resembles(_key(closing), name_key)
    return before if is_called_last and WORD.search(before) else None


def address_likeness(text: str, name: str) -> float:
    """Returns how much a call that opens or closes the text, set off by a comma, sounds like the name: 0 to 1."""
    first, *others = re.split("[,:]", text)
    if not others:
        return 0.0
    if plain(first) in GREETINGS and len(others) > 1:
        first = others[0]
    calls = [[word for word in words(clause) if word not in GREETINGS] for clause in (first, others[-1])]
    most_words = len(words(name)) + 1
    return max((name_likeness(" ".join(call), name) for call in calls if 0 < len(call) <= most_words), default=0.0)


def name_likeness(said: str, name: str) -> float:
    """Returns how much the words sound like the name, from 0 to 1."""
    if _resembles(_key(words(said)), _key(words(name))):
        return 1.0
    return likeness(plain(said), plain(name))


def _key(said: list[str]) -> str:
    """Returns the phonetic key of the words run together, since "Open Code" and "OpenCode" are the same name."""
    spelling = "".join(said)
    key = phonetic_key(_LONG_VOWEL.sub(r"\g<0>e", spelling))
    return key or spelling  # the rules leave nothing of a name such as "H"


def _is_opening_address(heard_key: str, name_key: str, after: str) -> bool:
    """Returns whether the first words call someone by name. With no comma or colon, they must sound just like it."""
    if after.startswith((",", ":")):
        return _resembles(heard_key, name_key)
    return heard_key == name_key and not _is_about(after)


def _is_about(after: str) -> bool:
    """Returns whether the text after a name makes that name the sentence's subject."""
    following = words(after)
    return after.startswith(" ") and bool(following) and following[0] in ABOUT


def _resembles(heard_key: str, name_key: str) -> bool:
    """Returns whether two keys are the same or, for a long name, differ only in their vowels."""
    if heard_key == name_key:
        return True
    name_outline = _blank_vowels(name_key)
    consonant_count = len(name_outline.replace("_", ""))
    return consonant_count >= LONG_NAME_CONSONANTS and _blank_vowels(heard_key) == name_outline


def _blank_vowels(key: str) -> str:
    return re.sub("[aeiou]+", "_", key)
