"""English as it is written but not as eSpeak reads it: "and slash or", "dollar five point five zero"."""

import re

_MONTHS = "January February March April May June July August September October November December"
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound"}
_SCALES = {"k": "thousand", "K": "thousand", "M": "million", "B": "billion"}
# fmt: off
_UNITS = {
    "ms": "millisecond", "ns": "nanosecond", "µs": "microsecond", "kB": "kilobyte", "KB": "kilobyte", "MB": "megabyte",
    "GB": "gigabyte", "TB": "terabyte", "km": "kilometer", "kg": "kilogram",
}
_READINGS = (
    (r"\bN/A\b|\bn/a\b", "not applicable"), (r"\bw/o\b", "without"), (r"\bw/(?!\w)", "with"), (r"\bvs\b\.?", "versus"),
    (r"\b[iI]\.e\.", "that is"), (r"\b[eE]\.g\.", "for example"), (r"\b([CF])#", r"\1 sharp"),
    (r"(?<!\w)~(?=\d)", "about "), (r"(?<!\S)<(?=\s|\d)", "less than "), (r"(?<!\S)>(?=\s|\d)", "more than "),
    (r"(?<![\d/])1/2(?![\d/])", "one half"), (r"\b24/7(?![\d/])", "24 7"),
    (r"(?<=\w)/s(?:ec)?\b", " per second"), (r"(?<=\w)/hr?\b", " per hour"),
    (r"(?<=[^\W\d])/(?=\w)|(?<=\w)/(?=[^\W\d])", " "),  # between numbers it may be a date or a score, and is said
    # A range, but not a telephone number.
    (r"(?<![\w.-])(\d+(?:\.\d+)?)[-–](?=\d+(?:\.\d+)?(?![\d-]))(?!\d{4}(?<!19\d\d)(?<!20\d\d))", r"\1 to "),
    (r"(?:(?<=\b[A-Z\d] )|(?<=\bdash ))A\b|\bA(?= [A-Z\d] [A-Z\d]\b)", "A-"),  # the letter, and not the article
)
# fmt: on


def as_read(text: str) -> str:
    text = re.sub(r"\b((?:19|20)\d\d)-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(?:T(?=\d)|\b)", _date, text)
    text = re.sub(r"([$€£])(\d+(?:,\d{3})*)(\.\d+)?(?:([kKMB]| (?:thousand|[mb]illion))\b)?", _amount, text)
    text = re.sub(rf"(?<![\w.])([\d.,]*\d) ?({'|'.join(_UNITS)})\b", lambda it: _counted(it[1], _UNITS[it[2]]), text)
    for written, read in _READINGS:
        text = re.sub(written, read, text)
    return text


def _date(found: re.Match[str]) -> str:
    day = int(found[3])
    ending = {1: "st", 2: "nd", 3: "rd"}.get(day if day < 20 else day % 10, "th")
    return f"{_MONTHS.split()[int(found[2]) - 1]} {day}{ending}, {found[1]}" + ", " * found[0].endswith("T")


def _amount(found: re.Match[str]) -> str:
    sign, whole, fraction, scale = found.groups("")
    if len(fraction) == 3 and not scale:
        return f"{_counted(whole, _CURRENCIES[sign])} {fraction[1:].lstrip('0')}".strip()
    return _counted(f"{whole}{fraction} {_SCALES.get(scale, scale.strip())}".strip(), _CURRENCIES[sign])


def _counted(number: str, unit: str) -> str:
    return f"{number} {unit}{'s' * (number != '1')}"
