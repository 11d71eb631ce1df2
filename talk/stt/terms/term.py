"""A term, and how users write one down."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from talk.errors import TalkError

LONGEST = 60  # characters
MOST_LISTED = 2000


class Term(NamedTuple):
    spelling: str
    sound: str = ""  # ordinary words that sound like it, where the spelling does not tell
    from_repository: bool = False  # nobody chose it, so it must not leave this machine unasked


def listed_terms(entries: Iterable[str], source: str) -> list[Term]:
    """Each entry is `spelling` or `spelling = sound`."""
    terms = []
    for entry in filter(str.strip, entries):
        spelling, _, sound = (" ".join(part.split()) for part in unicodedata.normalize("NFC", entry).partition("="))
        if not (is_term(spelling) and is_term(sound or spelling)):
            remedy = f"Write a name of up to {LONGEST} characters, and if you like `=` and how it sounds."
            raise TalkError(f"{source}: {entry.strip()[:LONGEST]!r} is not a term", remedy)
        terms.append(Term(spelling, sound))
    if len(terms) > MOST_LISTED:
        raise TalkError(f"{source} has over {MOST_LISTED:,} terms", "Keep those that are misheard.")
    return terms


def is_term(text: str) -> bool:
    return len(text) <= LONGEST and text.isprintable() and any(letter.isalpha() for letter in text)
