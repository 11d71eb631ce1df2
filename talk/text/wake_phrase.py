"""Finds the wake phrase at the start of a transcript, however the recognizer has spelled it."""

from talk.text.addressing import openings
from talk.text.phonetics import likeness
from talk.text.words import words

LEAST_LIKENESS = 0.9


def after_wake_phrase(text: str, phrase: str, least_likeness: float = LEAST_LIKENESS) -> str | None:
    """Returns the text that follows the phrase, or None if the text does not open with it."""
    wanted = words(phrase)
    best = max(openings(text, len(wanted)), key=lambda opening: _likeness(opening.said, wanted), default=None)
    if not (wanted and best):
        return None
    best_likeness = _likeness(best.said, wanted)
    # "My computer" and "computers" speak about it, and not to it.
    has_word_before = _likeness(best.said[1:], wanted) >= best_likeness
    is_other_form = best.said[-1] in (f"{wanted[-1]}s", f"{wanted[-1]}'s")
    if best_likeness < least_likeness or has_word_before or is_other_form:
        return None
    rest = best.rest
    first_word = rest.partition(" ")[0].rstrip(",.!?")
    if not first_word.isalpha():  # a path or a name in code keeps its case
        return rest
    return rest[0].upper() + rest[1:]


def _likeness(said: list[str], wanted: list[str]) -> float:
    return likeness(" ".join(said), " ".join(wanted))
