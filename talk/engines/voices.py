"""A voice as `talk voices` lists it."""

from typing import NamedTuple


class Listed(NamedTuple):
    name: str
    tone: str
    language: str = "many"


def by_tone(voices: str, language: str = "many") -> list[Listed]:
    """From "name tone, name tone"."""
    return [Listed(name, tone, language) for name, _, tone in (each.partition(" ") for each in voices.split(", "))]
