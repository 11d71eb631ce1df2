"""A place in a transcript where a term may belong."""

import math
from typing import NamedTuple

NO_EVIDENCE = -math.inf


class Guess(NamedTuple):
    """A span of a transcript, and a term that may belong in its place."""

    start: int
    end: int
    spelling: str
    needed_odds: float = NO_EVIDENCE  # the log odds by which the recognizer must prefer the term to what it wrote
    sound: str = ""  # ordinary words that sound like the term, where its spelling does not tell

    def overlaps(self, other: Guess) -> bool:
        return self.start < other.end and other.start < self.end


def respelled(text: str, guesses: list[Guess]) -> str:
    """Returns the text with each guess's term in the place of what was heard."""
    for guess in sorted(guesses, reverse=True):  # from the end, so that the earlier places stay valid
        text = text[: guess.start] + guess.spelling + text[guess.end :]
    return text
