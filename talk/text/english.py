"""Rewrites the English that eSpeak would misread, as "and slash or" or "dollar five point five zero"."""

import re

_MONTHS = "January February March April May June July August September October November December"
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound"}
_SCALES = {"k": "thousand", "K": "thousand", "M": "million", "B": "billion"}
# fmt: off
_UNITS = {
    "ms": "millisecond", "ns": "nanosecond", "µs": "microsecond", "kB": "kilobyte", "KB": "kilobyte", "MB": "megabyte",
    "GB": "gigabyte", "TB": "terabyte", "km": "kilometer", "kg": "kilogram",
}
# fmt: on
_READINGS = (
    (r"\bN/A\b|\bn/a\b", "not applicable"),
    (r"\bw/o\b", "without"),
    (r"\bw/(?!\w)", "with"),
    (r"\bvs\b\.?", "versus"),
    (r"\b[iI]\.e\.", "that is"),
    (r"\b[eE]\.g\.", "for example"),
    (r"\b([CF])#", r"\1 sharp"),
    (r"(?<!\w)~(?=\d)", "about "),
    (r"(?<!\S)<(?=\s|\d)", "less than "),
    (r"(?<!\S)>(?=\s|\d)", "more than "),
    (r"(?<![\d/])1/2(?![\d/])", "one half"),
    (r"\b24/7(?![\d/])", "24 7"),
    (r"(?<=\w)/s(?:ec)?\b", " per second"),
    (r"(?<=\w)/hr?\b", " per hour"),
    (r"(?<=[^\W\d])/(?=\w)|(?<=\w)/(?=[^\W\d])", " "),  # between numbers it may be a date or a score, and is said
    # A range, but not a telephone number.
    (r"(?<![\w.-])(\d+(?:\.\d+)?)[-–](?=\d+(?:\.\d+)?(?![\d-]))(?!\d{4}(?<!19\d\d)(?<!20\d\d))", r"\1 to "),
    (r"(?:(?<=\b[A-Z\d] )|(?<=\bdash ))A\b|\bA(?= [A-Z\d] [A-Z\d]\b)", "A-"),  # the letter, and not the article
)
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}

_ISO_DATE = r"\b((?:19|20)\d\d)-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(?:T(?=\d)|\b)"
_MONEY = r"([$€£])(\d+(?:,\d{3})*)(\.\d+)?(?:([kKMB]| (?:thousand|[mb]illion))\b)?"
_MEASURE = rf"(?<![\w.])([\d.,]*\d) ?({'|'.join(_UNITS)})\b"


def as_read(text: str) -> str:
    """Returns the text with its dates, money, units and abbreviations written as they are read aloud."""
    text = re.sub(_ISO_DATE, _date, text)
    text = re.sub(_MONEY, _money, text)
    text = re.sub(_MEASURE, _measure, text)
    for written, read in _READINGS:
        text = re.sub(written, read, text)
    return text


def _date(found: re.Match[str]) -> str:
    year = found[1]
    month = int(found[2])
    day = int(found[3])
    ending = _ORDINAL_ENDINGS.get(day if day < 20 else day % 10, "th")
    date = f"{_MONTHS.split()[month - 1]} {day}{ending}, {year}"
    time_follows = found[0].endswith("T")
    return f"{date}, " if time_follows else date


def _money(found: re.Match[str]) -> str:
    sign, whole, fraction, scale = found.groups("")
    currency = _CURRENCIES[sign]
    decimals = fraction.removeprefix(".")
    if len(decimals) == 2 and not scale:
        cents = decimals.lstrip("0")
        return f"{_counted(whole, currency)} {cents}".strip()
    scale_word = _SCALES.get(scale, scale.strip())
    return _counted(f"{whole}{fraction} {scale_word}".strip(), currency)


def _measure(found: re.Match[str]) -> str:
    number, symbol = found.groups()
    return _counted(number, _UNITS[symbol])


def _counted(number: str, unit: str) -> str:
    """Returns the number with its unit, in the plural unless the number is 1."""
    return f"{number} {unit}" if number == "1" else f"{number} {unit}s"
