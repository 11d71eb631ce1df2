"""A voice as `talk voices` lists it."""

from typing import NamedTuple


class VoiceInfo(NamedTuple):
    name: str
    tone: str
    language: str = "many"


def by_tone(voices: str, language: str = "many") -> list[VoiceInfo]:
    """From "name tone, name tone"."""
    return [VoiceInfo(name, tone, language) for name, _, tone in (each.partition(" ") for each in voices.split(", "))]
