"""Judges what a sound was: an interruption, a murmur of agreement, the reply's own echo, or no speech at all."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from talk.text.words import words

COMMANDS = re.compile(
    r"\b(stop|wait|no|nope|cancel|quiet|enough|pause|actually|hold on|hang on|shut up|never mind|don't|wrong|sorry"
    r"|para|espera|basta|alto|halt|stopp|nein|warte|non|arrete|attends)\b"
)
BACKCHANNELS = re.compile(
    r"(?>(ok|okay|kay|o k|yeah|yea|yah|ya|yep|yup|yes|right|write|alright|all right|sure|cool|nice|good|great|fine|true"
    r"|wow|i see|got it|gotcha|makes sense|exactly|interesting|thanks|thank you|[aou]+h*|[aeou]*h+[aeu]*h*|[hmu]+|aha"
    r"|ahem|ugh|achoo|si|vale|claro|ja|oui|d'accord)\b ?)+"
)
SILENCERS = re.compile(
    r"((ok|okay|please) ){0,2}((stop( it)?|wait|(be )?quiet|enough|hold on|hang on|shut up) )+(please )?"
)
SURE_DETECTOR, SURE_RECOGNIZER = 0.95, 0.5


def opens_with_command(text: str) -> bool:
    return bool(COMMANDS.search(" ".join(words(text)[:2])))


def turns_away(text: str) -> bool:
    """Whether these words drop the request before them, where "but don't push it" would only add to it."""
    return bool(COMMANDS.match(" ".join(words(text)))) or only_silences(text)


def only_silences(text: str) -> bool:
    """Whether the user wants quiet and nothing more."""
    return bool(SILENCERS.fullmatch(" ".join(words(text)) + " "))


def is_noise(text: str, confidence: float, peak: float) -> bool:
    """A sneeze lasts as long as "yes" does, but neither the detector at its `peak` nor the recognizer is sure of it."""
    return not words(text) or (peak < SURE_DETECTOR and confidence < SURE_RECOGNIZER)


def is_backchannel(text: str) -> bool:
    return bool(BACKCHANNELS.fullmatch(" ".join(words(text))))


def interrupts(text: str, confidence: float, voice_s: float) -> float:
    """The probability that these words are meant to take the floor."""
    if not words(text) or is_backchannel(text):
        return 0.05
    if opens_with_command(text):
        return 0.99
    # A cough, or a misheard "uh huh", is short and leaves the recognizer unsure.
    return min(0.95, confidence + 0.6 * voice_s)


def echo_share(text: str, spoken: Sequence[str]) -> float:
    """How much of the text repeats the words just spoken. Only a long word may match inexactly: "no" is near "to"."""
    heard = words(text)
    echoed = [
        word in spoken or (len(word) > 4 and any(SequenceMatcher(None, word, each).ratio() >= 0.75 for each in spoken))
        for word in heard
    ]
    return sum(echoed) / len(heard) if heard else 0.0
