"""The voices' names, and a voice as `talk voices` lists it."""

import re
from typing import NamedTuple

PIPER_VOICE = re.compile(r"[a-z]{2,3}_[A-Z]{2}-\w+-\w+|.*\.onnx")
KOKORO_VOICE = re.compile(r"[a-z][fm]_[a-z]+|.*\.bin")


class VoiceInfo(NamedTuple):
    """One row of `talk voices`."""

    name: str
    tone: str
    language: str = "many"


def parse_voices(listing: str, language: str = "many") -> list[VoiceInfo]:
    """Returns the voices in a text of the form "name tone, name tone"."""
    voices = []
    for entry in listing.split(", "):
        name, _, tone = entry.partition(" ")
        voices.append(VoiceInfo(name, tone, language))
    return voices
