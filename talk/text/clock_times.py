"""Times of day in a transcript. Recognizers write them as "10.30" or "905", which read as numbers."""

import re
from collections.abc import Iterator

from talk.text.number_words import WORD_FOR_NUMBER

_NUMERAL = r"(?<![\w.,:$€£#-])(?P<hour>1[0-2]|0?[1-9])[.-]?(?P<minute>[0-5]\d)(?![\d%]|[.,:-]\d)"
_PART_OF_DAY = r"(?: ?[ap]\.?m\b| in the (?:morning|afternoon|evening)| at night| o'clock)"
_CERTAIN = re.compile(rf"{_NUMERAL}(?={_PART_OF_DAY})", re.IGNORECASE)
_POSSIBLE = re.compile(rf"{_NUMERAL}\b")
_LEADS_TO_A_TIME = re.compile(r"(?:^|\b(?:at|by|until|till|around|before|after) |[.?!] |\b[Ii]t's )$", re.IGNORECASE)
# A name before a numeral makes it a version, as in "Python 3.12", unless it is a day's name.
_LEADS_TO_A_VERSION = re.compile(r"\b(?:version|release|[A-Z]\w*(?<!day)(?<!morrow)(?<!night)) $")
_ABOUT_TIME = re.compile(
    r"\b(?:alarm|remind\w*|meet\w*|appointment|\w*schedule\w*|time|today|tonight|tomorrow|yesterday"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b",
    re.IGNORECASE,
)


def with_colons(text: str) -> str:
    """Writes each numeral that the next words show to be a time with a colon: "9:05 in the morning"."""
    return _CERTAIN.sub(r"\g<hour>:\g<minute>", text)


def possible_times(text: str) -> Iterator[re.Match[str]]:
    """Yields the numerals of an English text that stand where a time might, and that `with_colons` would leave."""
    for numeral in _POSSIBLE.finditer(text):
        before = text[: numeral.start()]
        is_in_talk_of_time = _ABOUT_TIME.search(text) and not _LEADS_TO_A_VERSION.search(before)
        is_likely = _LEADS_TO_A_TIME.search(before) or is_in_talk_of_time
        if is_likely and numeral["minute"] != "00" and not _CERTAIN.match(text, numeral.start()):
            yield numeral


def as_said(numeral: re.Match[str]) -> str:
    """Returns the words in which one of the `possible_times` is said as a time, such as "nine oh five"."""
    minute = int(numeral["minute"])
    minute_words = f"oh {WORD_FOR_NUMBER[minute]}" if minute < 10 else _in_words(minute)
    return f"{_in_words(int(numeral['hour']))} {minute_words}"


def _in_words(number: int) -> str:
    if number in WORD_FOR_NUMBER:
        return WORD_FOR_NUMBER[number]
    tens, units = divmod(number, 10)
    return f"{WORD_FOR_NUMBER[10 * tens]} {WORD_FOR_NUMBER[units]}"
