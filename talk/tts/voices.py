"""The voices' names, and a voice as `talk voices` lists it."""

import re
from typing import NamedTuple

PIPER_VOICE = re.compile(r"[a-z]{2,3}_[A-Z]{2}-\w+-\w+|.*\.onnx")
KOKORO_VOICE = re.compile(r"[a-z][fm]_[a-z]+|.*\.bin")


class VoiceInfo(NamedTuple):
    name: str
    tone: str
    language: str = "many"


def by_tone(voices: str, language: str = "many") -> list[VoiceInfo]:
    """From "name tone, name tone"."""
    return [VoiceInfo(name, tone, language) for name, _, tone in (each.partition(" ") for each in voices.split(", "))]
