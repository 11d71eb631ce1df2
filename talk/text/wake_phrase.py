"""Finds the wake phrase at the start of a transcript, however the recognizer has spelled it."""

import re
from itertools import takewhile

from talk.text.phonetics import likeness
from talk.text.words import WORD, words

GREETINGS = frozenset(("hey", "hi", "ok", "okay", "oh", "um", "uh", "so", "and"))  # they may come before it
MOST_GREETINGS = 2
LEAST_LIKENESS = 0.9
_PUNCTUATION_AFTER = re.compile(r"[\s,.!?;:…—，。！？、-]*")


def after_wake_phrase(text: str, phrase: str, least_likeness: float = LEAST_LIKENESS) -> str | None:
    """Returns the text that follows the phrase, or None if the text does not open with it."""
    wanted = words(phrase)
    found = list(WORD.finditer(text[: 4 * len(phrase) + 40]))
    said = [" ".join(words(each[0])) for each in found]
    greetings = len(list(takewhile(GREETINGS.__contains__, said[:MOST_GREETINGS])))
    spans = [
        (start, end)
        for start in range(greetings + 1)
        for end in range(start + 1, min(start + len(wanted) + 1, len(said)) + 1)  # one word may be written as two
    ]
    if not spans:
        return None
    start, end = max(spans, key=lambda span: _likeness(said[span[0] : span[1]], wanted))
    best = _likeness(said[start:end], wanted)
    # "My computer" and "computers" speak about it, and not to it.
    has_word_before = _likeness(said[start + 1 : end], wanted) >= best
    is_other_form = said[end - 1] in (f"{wanted[-1]}s", f"{wanted[-1]}'s")
    if best < least_likeness or has_word_before or is_other_form:
        return None
    rest = _PUNCTUATION_AFTER.sub("", text[found[end - 1].end() :], count=1)
    first_word = rest.partition(" ")[0].rstrip(",.!?")
    if not first_word.isalpha():  # a path or a name in code keeps its case
        return rest
    return rest[0].upper() + rest[1:]


def _likeness(said: list[str], wanted: list[str]) -> float:
    return likeness(" ".join(said), " ".join(wanted))
