"""A term, and how users write one down."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from talk.errors import TalkError

MOST_CHARACTERS = 60
MOST_LISTED = 2000


class Term(NamedTuple):
    """A name that the recognizer should know how to spell."""

    spelling: str
    sound: str = ""  # ordinary words that sound like it, where the spelling does not tell
    from_repository: bool = False  # nobody chose it, so it needs more evidence to replace what was heard


def listed_terms(entries: Iterable[str], source: str) -> list[Term]:
    """Parses entries that are each `spelling` or `spelling = sound`. `source` is for an error to name."""
    terms = []
    for entry in filter(str.strip, entries):
        left, _, right = unicodedata.normalize("NFC", entry).partition("=")
        spelling = " ".join(left.split())
        sound = " ".join(right.split())
        if not (is_term(spelling) and is_term(sound or spelling)):
            remedy = f"Write a name of up to {MOST_CHARACTERS} characters, and if you like `=` and how it sounds."
            raise TalkError(f"{source}: {entry.strip()[:MOST_CHARACTERS]!r} is not a term", remedy)
        terms.append(Term(spelling, sound))
    if len(terms) > MOST_LISTED:
        raise TalkError(f"{source} has over {MOST_LISTED:,} terms", "Keep those that are misheard.")
    return terms


def is_term(text: str) -> bool:
    """Tells whether the text can be a term: it is short and printable, and has a letter."""
    return len(text) <= MOST_CHARACTERS and text.isprintable() and any(letter.isalpha() for letter in text)
