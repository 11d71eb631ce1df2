"""Finds the wake phrase at the start of a transcript, however the recognizer has spelled it."""

import re
from itertools import takewhile

from rapidfuzz.distance import Indel

from talk.text.phonetics import sound
from talk.text.words import WORD, words

GREETINGS = frozenset(("hey", "hi", "ok", "okay", "oh", "um", "uh", "so", "and"))  # they may come before it
MOST_GREETINGS = 2
LEAST_LIKENESS = 0.8
SHORTEST_SOUND = 8  # four sounds. A shorter phrase is like too many things, and must sound exactly right
_PUNCTUATION_AFTER = re.compile(r"[\s,.!?;:…—，。！？、-]*")


def after_wake_phrase(text: str, phrase: str) -> str | None:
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
    likeness = _likeness(said[start:end], wanted)
    least_likeness = LEAST_LIKENESS if len(sound(phrase)) >= SHORTEST_SOUND else 1
    # "My computer" and "computers" speak about it, and not to it.
    has_word_before = _likeness(said[start + 1 : end], wanted) >= likeness
    is_other_form = said[end - 1] in (f"{wanted[-1]}s", f"{wanted[-1]}'s")
    if likeness < least_likeness or has_word_before or is_other_form:
        return None
    rest = _PUNCTUATION_AFTER.sub("", text[found[end - 1].end() :], count=1)
    return rest[:1].upper() + rest[1:] if rest.partition(" ")[0].rstrip(",.!?").isalpha() else rest


def _likeness(said: list[str], wanted: list[str]) -> float:
    return Indel.normalized_similarity(sound(" ".join(said)), sound(" ".join(wanted)))
