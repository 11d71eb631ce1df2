"""Judges what a sound was: an interruption, a murmur of agreement, the reply's own echo, or no speech at all."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from talk.text.phrases import CANCEL, CORRECT, MURMUR, OBJECT, SILENCE, any_of
from talk.text.words import WORD, words

COMMANDS = re.compile(rf"\b({any_of(SILENCE + CANCEL + OBJECT + CORRECT)})(?!\w)")
BACKCHANNELS = re.compile(
    r"(?>(ok|okay|kay|o k|yeah|yea|yah|ya|yep|yup|yes|right|write|alright|all right|sure|cool|nice|good|great|fine|true"
    r"|wow|i see|got it|gotcha|makes sense|exactly|interesting|thanks|thank you|[aou]+h*|[aeou]*h+[aeu]*h*|[hmu]+|aha"
    rf"|ahem|ugh|achoo|{any_of(MURMUR)})(?!\w) ?)+"
)
SILENCERS = re.compile(rf"((ok|okay|please) ){{0,2}}(({any_of(SILENCE)}) )+(please )?")
UNSURE_DETECTOR, SURE_DETECTOR, SURE_RECOGNIZER = 0.87, 0.97, 0.5


def opens_with_command(text: str) -> bool:
    said = words(text)
    return bool(COMMANDS.search(" ".join(said[:2])) or COMMANDS.match(" ".join(said)))


def turns_away(text: str) -> bool:
    """Whether these words drop the request before them, where "but don't push it" would only add to it."""
    return bool(COMMANDS.match(" ".join(words(text)))) or only_silences(text)


def only_silences(text: str) -> bool:
    """Whether the user wants quiet and nothing more."""
    return bool(SILENCERS.fullmatch(" ".join(words(text)) + " "))


def is_noise(text: str, confidence: float, peak: float) -> bool:
    """A sneeze lasts as long as "yes" does, but neither the detector at its `peak` nor the recognizer is sure of it.

    The surer the detector, the less is asked of the recognizer, which may only be torn between "4" and "four".
    """
    doubt = min((SURE_DETECTOR - peak) / (SURE_DETECTOR - UNSURE_DETECTOR), 1)
    return not WORD.search(text) or confidence < doubt * SURE_RECOGNIZER


def is_backchannel(text: str) -> bool:
    return bool(BACKCHANNELS.fullmatch(" ".join(words(text))))


def interrupts(text: str, confidence: float, voice_s: float) -> float:
    """The probability that these words are meant to take the floor."""
    if not WORD.search(text) or is_backchannel(text):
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
