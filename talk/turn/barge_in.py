"""Judges what a sound was: an interruption, a murmur of agreement, the reply's own echo, or no speech at all."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from talk.text.control_words import CANCEL, CORRECT, MURMUR, OBJECT, SILENCE, any_of, plain
from talk.text.words import WORD, words

COMMANDS = re.compile(rf"\b({any_of(SILENCE + CANCEL + OBJECT + CORRECT)})(?!\w)")
BACKCHANNELS = re.compile(
    r"(?>(ok|okay|kay|o k|yeah|yea|yah|ya|yep|yup|yes|right|write|alright|all right|sure|cool|nice|good|great|fine|true"
    r"|wow|i see|got it|gotcha|makes sense|exactly|interesting|thanks|thank you|[aou]+h*|[aeou]*h+[aeu]*h*|[hmu]+|aha"
    rf"|ahem|ugh|achoo|{any_of(MURMUR)})(?!\w) ?)+"
)
SILENCERS = re.compile(rf"((ok|okay|please) ){{0,2}}(({any_of(SILENCE)}) )+(please )?")

# The range of the voice activity detector's peak probability, and the most confidence that is asked of the recognizer.
UNSURE_DETECTOR = 0.87
SURE_DETECTOR = 0.97
SURE_RECOGNIZER = 0.5

# Probabilities that a sound is meant to take the floor.
BACKCHANNEL_PROBABILITY = 0.05
COMMAND_PROBABILITY = 0.99
MOST_OTHER_PROBABILITY = 0.95
PROBABILITY_PER_VOICE_S = 0.6

SHORT_WORD_LETTERS = 4  # such a word must match its echo exactly: "no" is near "to"
ECHO_SIMILARITY = 0.75


def opens_with_command(text: str) -> bool:
    """Returns whether a command such as "stop" or "no" begins the text, or is among its first two words."""
    said = words(text)
    return bool(COMMANDS.search(" ".join(said[:2])) or COMMANDS.match(" ".join(said)))


def drops_request(text: str) -> bool:
    """Returns whether these words drop the request before them, where "but don't push it" would only add to it."""
    return bool(COMMANDS.match(plain(text))) or only_silences(text)


def only_silences(text: str) -> bool:
    """Returns whether the user wants quiet and nothing more."""
    return bool(SILENCERS.fullmatch(plain(text) + " "))


def is_noise(text: str, confidence: float, peak: float) -> bool:
    """Returns whether a sound was no speech, by the recognizer's confidence and the detector's `peak` probability.

    A sneeze lasts as long as "yes" does, but neither of the two is sure of it. The surer the detector, the less is
    asked of the recognizer, which may only be torn between "4" and "four".
    """
    doubt = min((SURE_DETECTOR - peak) / (SURE_DETECTOR - UNSURE_DETECTOR), 1)
    return not WORD.search(text) or confidence < doubt * SURE_RECOGNIZER


def is_backchannel(text: str) -> bool:
    """Returns whether the words only show that the user is following, as "okay" and "uh huh" do."""
    return bool(BACKCHANNELS.fullmatch(plain(text)))


def interrupts(text: str, confidence: float, voice_s: float) -> float:
    """Returns the probability that these words are meant to take the floor."""
    if not WORD.search(text) or is_backchannel(text):
        return BACKCHANNEL_PROBABILITY
    if opens_with_command(text):
        return COMMAND_PROBABILITY
    # A cough, or a misheard "uh huh", is short and leaves the recognizer unsure.
    return min(MOST_OTHER_PROBABILITY, confidence + PROBABILITY_PER_VOICE_S * voice_s)


def echo_share(text: str, spoken: Sequence[str]) -> float:
    """Returns the share of the text's words that repeat the words just spoken."""
    heard = words(text)
    if not heard:
        return 0.0
    return sum(_repeats(word, spoken) for word in heard) / len(heard)


def _repeats(word: str, spoken: Sequence[str]) -> bool:
    """Returns whether the word is among those spoken. Only a long word may match inexactly."""
    if word in spoken:
        return True
    if len(word) <= SHORT_WORD_LETTERS:
        return False
    return any(SequenceMatcher(None, word, each).ratio() >= ECHO_SIMILARITY for each in spoken)
