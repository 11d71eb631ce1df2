"""Reads the files that hold the lexicon."""

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

from talk.text.names import name_parts
from talk.text.phonetics import LETTERS

_NOT_A_LETTER = re.compile(r"[\W_]+")
_INNER_DOT = re.compile(r"(?<![A-Z])\.(?=\w)")
_DIGITS_APART = re.compile(r"\d+|\D+")
_HAS_VOWEL = re.compile("[aeiouy]")
LONGEST_SPELLED_OUT = 5  # in letters


class Entry(NamedTuple):
    """A term of the lexicon."""

    spelling: str
    sounds: tuple[str, ...]  # ordinary words that sound like it
    is_everyday: bool


def data_text(name: str) -> str:
    """Returns the text of one of the lexicon's files, without its lines of comment."""
    text = (files("talk.stt.terms") / "data" / name).read_text(encoding="utf-8")
    return "\n".join(line for line in text.splitlines() if not line.startswith("#"))


def entries(text: str) -> Iterator[Entry]:
    """Parses terms between commas or on lines of their own, each as `spelling` or `*spelling = sound / sound`."""
    for item in filter(str.strip, re.split("[,\n]", text)):
        left, _, right = item.strip().partition(" = ")
        sounds = tuple(right.split(" / ")) if right else ()
        yield Entry(left.removeprefix("*"), sounds, is_everyday=left.startswith("*"))


def letters_of(text: str) -> str:
    """Returns the text in lower case, without spaces or punctuation."""
    return _NOT_A_LETTER.sub("", text.lower())


def ways_to_say(text: str) -> tuple[str, ...]:
    """Returns the text as lower-case words: with its capitals read one by one, and with them read as a word."""
    if text.isalpha() and text[1:].islower() and _HAS_VOWEL.search(text):  # as most are, so this saves time
        return (text.lower(),)
    parts = name_parts(_INNER_DOT.sub(" dot ", text.replace("'", "")))
    spelled = []
    read = []
    for part in _DIGITS_APART.findall(" ".join(parts)):
        for word in part.split():
            lower = word.lower()
            letter_names = " ".join([LETTERS.get(letter, letter) for letter in lower])
            is_short = word.isalpha() and len(word) <= LONGEST_SPELLED_OUT
            is_unsayable = is_short and not _HAS_VOWEL.search(lower)
            spelled.append(letter_names if is_unsayable or (is_short and word.isupper()) else lower)
            read.append(letter_names if is_unsayable or (word.isupper() and len(word) < 3) else lower)
    return tuple(dict.fromkeys([" ".join(spelled), " ".join(read)]))
