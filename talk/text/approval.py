"""Recognizes the phrase that approves a permission prompt, and attempts at it that must not pass for a turn."""

from talk.text.control_words import plain
from talk.text.phonetics import sound, sound_likeness
from talk.text.words import words

PHRASE_STAND_IN = "the approval phrase"  # what an agent is told in its place
NEAR_MISS = 0.8  # of likeness in sound
MOST_MISHEARD_WORDS = 1  # by which an attempt may be longer than the phrase


def is_phrase(text: str, phrase: str) -> bool:
    """Returns whether the text is the phrase and nothing else, however the recognizer has spelled it."""
    return bool(words(phrase)) and (words(text) == words(phrase) or _sound(text) == _sound(phrase))


def attempts_phrase(text: str, phrase: str) -> bool:
    """Returns whether the text holds the phrase among other words, or is nearly the phrase."""
    said = words(text)
    wanted = words(phrase)
    if not (said and wanted):
        return False
    if f" {plain(phrase)} " in f" {plain(text)} ":
        return True
    is_short = len(said) <= len(wanted) + MOST_MISHEARD_WORDS
    return is_short and sound_likeness(_sound(text), _sound(phrase)) >= NEAR_MISS


def quotable(text: str, phrase: str) -> str:
    """Returns the text, unless it would tell an agent the phrase."""
    return PHRASE_STAND_IN if attempts_phrase(text, phrase) else text


def _sound(text: str) -> str:
    return sound(plain(text))
