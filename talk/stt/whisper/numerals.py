"""Mends the English numerals that Whisper gets wrong: it miscounts a repeated digit, and writes a time as a number.

Without the tokens for digits, it writes the words that were said. A text with a doubtful numeral is compared with that
spelled-out decoding, in which each digit is a word with a place in the audio.
"""

import re
from collections.abc import Callable
from itertools import groupby, pairwise
from statistics import median_low
from typing import NamedTuple

from talk.text.clock_times import as_said, possible_times
from talk.text.number_words import NUMBERS

DIGIT_WORDS = {word: str(number) for word, number in NUMBERS.items() if number < 10}
SPOKEN_DIGITS = DIGIT_WORDS | {"oh": "0", "o": "0"}
# Three or more of one digit. Of zeros, two at a numeral's start or four elsewhere, since "8000" is so often right.
_REPEATED_DIGIT = re.compile(
    r"(?P<digit>[1-9])(?P<gap>[-, ]*)(?P=digit)(?:[-, ]*(?P=digit))+"
    r"|(?<![\d.,:])(?P<zero>0)(?P<zero_gap>[-, ]*)0(?:[-, ]*0)*"
    r"|(?P<inner_zero>0)(?P<no_gap>)0{3,}"
    rf"|\b(?P<word>{'|'.join(DIGIT_WORDS)})(?P<word_gap>[-, ]+)(?P=word)(?:[-, ]+(?P=word))+\b",
    re.IGNORECASE,
)
SHORTEST_DIGIT_S = 0.15


class HeardWord(NamedTuple):
    text: str  # in lower case
    at: float | None  # None if the decoder was attending to the silence after the audio


def mended(text: str, spell_out: Callable[[], list[HeardWord]]) -> str:
    """Returns the text with its doubtful numerals put right. `spell_out` is called only if it has any."""
    if not _REPEATED_DIGIT.search(text) and not any(possible_times(text)):
        return text
    heard = spell_out()
    return _with_times_in_words(_recounted(text, heard), heard)


def _recounted(text: str, heard: list[HeardWord]) -> str:
    """Gives each run of one digit the length of the next such run among the spelled-out words."""
    runs = [(digit, list(run)) for digit, run in groupby(heard, key=lambda word: SPOKEN_DIGITS.get(word.text))]
    unused = [(digit, run) for digit, run in runs if digit and len(run) > 1]

    def recount(written: re.Match[str]) -> str:
        unit, gap = (each for each in written.groups() if each is not None)
        digit = DIGIT_WORDS.get(unit.lower(), unit)
        spelled = next((each for each in unused if each[0] == digit), None)
        if not spelled:
            return written[0]
        unused.remove(spelled)
        return unit + (gap + unit.lower()) * (_count_said(spelled[1]) - 1)

    return _REPEATED_DIGIT.sub(recount, text)


def _count_said(run: list[HeardWord]) -> int:
    """Counts the words of a run that have audio of their own.

    A word too many is one for which the attention did not move on. But the attention may also jump ahead by a word and
    wait there, so a step of twice the usual length counts for two. The first word's time is too rough for that.
    """
    times = [word.at for word in run if word.at is not None]
    steps = [later - earlier for earlier, later in pairwise(times) if later - earlier >= SHORTEST_DIGIT_S]
    if not steps:
        return len(run)
    usual_step = median_low(steps)
    return min(len(run), 2 + sum(max(round(step / usual_step), 1) for step in steps[1:]))


def _with_times_in_words(text: str, heard: list[HeardWord]) -> str:
    """Spells out each numeral that was said like a time. A colon would be wrong for "four oh four"."""
    spelled = " ".join("oh" if word.text == "o" else word.text for word in heard)
    for numeral in reversed(list(possible_times(text))):
        said = as_said(numeral)
        has_unsaid_point = "." in numeral[0] and not re.search(r"\b(point|dot)\b", spelled)
        if has_unsaid_point or re.search(rf"\b{said}\b", spelled):
            text = text[: numeral.start()] + (said if numeral.start() else said.capitalize()) + text[numeral.end() :]
    return text
