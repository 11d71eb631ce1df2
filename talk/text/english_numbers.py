"""Rewrites the numbers that eSpeak would misread in English: dates, years, times, money, units and Roman numerals."""

import re

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound"}
_SCALES = {"k": "thousand", "K": "thousand", "M": "million", "B": "billion"}
# fmt: off
_UNITS = {
    "ms": "millisecond", "ns": "nanosecond", "µs": "microsecond", "μs": "microsecond", "sec": "second",
    "secs": "second", "min": "minute", "mins": "minute", "hr": "hour", "hrs": "hour", "kB": "kilobyte",
    "KB": "kilobyte", "kb": "kilobyte", "MB": "megabyte", "GB": "gigabyte", "TB": "terabyte", "KiB": "kibibyte",
    "MiB": "mebibyte", "GiB": "gibibyte", "TiB": "tebibyte", "Mb": "megabit", "Gb": "gigabit", "km": "kilometer",
    "cm": "centimeter", "mm": "millimeter", "kg": "kilogram", "px": "pixel",
}
_UNITS_WITH_NO_PLURAL = {
    "Hz": "hertz", "kHz": "kilohertz", "MHz": "megahertz", "GHz": "gigahertz", "kbps": "kilobits per second",
    "Mbps": "megabits per second", "Gbps": "gigabits per second", "°C": "degrees Celsius", "°F": "degrees Fahrenheit",
}
_TIME_UNITS = {"d": "day", "h": "hour", "m": "minute", "s": "second"}
_PERIODS = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "hr": "hour", "day": "day", "mo": "month",
            "month": "month", "yr": "year", "year": "year"}
_DECADES = dict(zip("123456789", "tens twenties thirties forties fifties sixties seventies eighties nineties".split(),  # noqa: SIM905
                    strict=True))
_FRACTIONS = {"1/2": "one half", "1/3": "one third", "2/3": "two thirds", "1/4": "one quarter", "3/4": "three quarters"}
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
# fmt: on
_ROMAN = {"X" * (number // 10) + _ROMAN_UNITS[number % 10]: number for number in range(1, 40)}
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}

_NUMBER = r"(?<![\w.])(\d++(?:,\d{3})*+(?:\.\d++)?|\.\d++)"
_MONTH_NAME = f"(?:{'|'.join([*_MONTHS, 'Sept', *(month[:3] for month in _MONTHS)])})"
_ISO_DATE = r"\b((?:19|20)\d\d)([-/])(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?:T(?=\d)|\b)"
# A number with a plural after it is a count, as in "in 1999 cases".
_NO_COUNT = r"\b(?![.,]\d|%| (?!(?:was|is|as|has|this)\b)[a-z]+[^s\W]s\b)"
_MONTH_AND_DAY = rf"\b({_MONTH_NAME})\.? (0?[1-9]|[12]\d|3[01])(?![.:,]?\d){_NO_COUNT}"
_BEFORE_A_YEAR = rf"(?:\b(?:[Ii]n|[Ss]ince|[Uu]ntil|year|early|late|mid|Q[1-4]|{_MONTH_NAME})|\d(?:st|nd|rd|th),|©)"
_YEAR = rf"({_BEFORE_A_YEAR}[ -]|(?<![\w.,/-])(?=19))(1[5-9]|20)(\d\d){_NO_COUNT}"
_DECADE = r"(?<![\w.])(?:(19|20)|['’]|(?<=\bthe )(?=[789]))([0-9])0['’]?s\b(?! (?:time|limit|delay|wait))"
_CLOCK = r"(?<![\w:.])(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(Z\b)?(?!:?\d)( ?[aApP]\.?[mM]\b)?"
_RATIO = r"(?<![\w.:])(?<![Ll]ine )(\d+(?:\.\d+)?):(\d+)(?= (?:ratio|aspect|split|odds)|(?<=:\d)(?!\w|:\d))"
_TIME_RANGE = r"(?:(?<=\d:\d\d)|(?<=\d[ap]m)) ?[-–] ?(?=\d\d?(?::\d\d| ?[ap]m))"
# Not a telephone number.
_RANGE = r"(?<![\w.-])(\d+(?:\.\d+)*%?)[-–](?=\d+(?:\.\d+)?(?![\d-]))(?!(?<=\b\d{3}-)\d{3}[1-9]\b)"
_FRACTION = r"(?<![\w/.])(\d+) ?/ ?(\d+)(?![\w/]|\.\d)"
_MONEY = r"([$€£])(\d+(?:,\d{3})*)(\.\d+)?(?:([kKMB]| (?:thousand|[mb]illion))\b)?"
_DURATION = r"(?<![\w.])(?:\d++(?:\.\d++)?[dhms] ?){0,3}\d++(?:\.\d++)?[dhms]\b"
_MEASURE = rf"{_NUMBER} ?({'|'.join([*_UNITS, *_UNITS_WITH_NO_PLURAL])}|(?<= )s)\b(?!['’])"
_STATUS_CODES = r"(?<![\w.])(20[14]|30[124]|40\d|42[29]|50[0-4])s\b"
_ABOUT_TIME = r"(?i)\b(?:time\w*|took|takes?|after|wait\w*|last\w*|every|delay|ttl|ran|expire\w*)\b"
_NUMBERED_THING = "part|phase|chapter|section|step|stage|volume|level|tier|type|act|war|appendix"
# Where "IV" is four, and no initialization vector: after a name, as the number of an item, or among other numerals.
_SIGNS_OF_ROMAN_FOUR = r"\b(?!(?:The|An|Each|This|That|No)\b)[A-Z][a-z]+ IV\b|^\(?(?i:iv)[.)]|\b(?i:iii?)\b"


def with_numbers_as_read(text: str) -> str:
    """Returns the text with its numbers written so that eSpeak reads them as a person would."""
    if any(letter in text for letter in "IVXi"):
        text = re.sub(rf"\b((?i:{_NUMBERED_THING})s? )([IVX]+|iv)\b", _counted_in_roman, text)
        text = re.sub(r"\b(?:(?!XX+\b)[IVX]{2,}|iii?|iv)\b", _roman_numeral, text)
    if not any(map(str.isdigit, text)):
        return text
    text = re.sub(_ISO_DATE, _iso_date, text)
    text = re.sub(_MONTH_AND_DAY, _month_and_day, text)
    if "0s" in text or "0's" in text:
        text = re.sub(_DECADE, _decade, text)
    text = re.sub(_TIME_RANGE, " to ", text)
    if ":" in text:
        text = re.sub(r"((?:UTC|GMT) (?:plus|minus) )0?(\d+):00\b", r"\1\2", text)
        text = re.sub(_RATIO, r"\1 to \2", text)
        text = re.sub(_CLOCK, _clock, text)
    text = re.sub(_RANGE, r"\1 to ", text)
    text = re.sub(_MONEY, _money, text)
    text = re.sub(_STATUS_CODES, _status_codes, text)
    text = re.sub(_DURATION, _duration, text)
    text = re.sub(_MEASURE, _measure, text)
    text = re.sub(rf"{_NUMBER}([kKM])\b", lambda found: f"{found[1]} {_SCALES[found[2]]}", text)
    if "x" in text:
        text = re.sub(r"(?<!\w)([1-9]\d*) ?x ?(?=\d)", r"\1 by ", text)
        text = re.sub(rf"{_NUMBER}x\b", r"\1 times", text)
    text = re.sub(r"(?<![\w.])\.(?=\d)", "0.", text)
    if "/" in text:
        text = re.sub(_FRACTION, _fraction, text)
    return re.sub(_YEAR, lambda found: found[1] + _year(found[2], found[3]), text)


def with_rates_as_read(text: str) -> str:
    """Rewrites "MB/s" and "$5/month"."""
    return re.sub(rf"(?<=\w)/({'|'.join(_PERIODS)})\b", lambda found: f" per {_PERIODS[found[1]]}", text)


def _status_codes(found: re.Match[str]) -> str:
    """Says "404s" as HTTP responses, unless the text is about time."""
    return found[0] if re.search(_ABOUT_TIME, found.string) else f"{found[1]} responses"


def _counted_in_roman(found: re.Match[str]) -> str:
    noun = found[1]
    numeral = found[2].upper()
    # Alone, "I" may be the pronoun, as in "the part I changed", and "X" a placeholder.
    is_numeral = numeral in _ROMAN and (len(numeral) > 1 or (noun[0].isupper() and numeral != "X"))
    return f"{noun}{_ROMAN[numeral]}" if is_numeral else found[0]


def _roman_numeral(found: re.Match[str]) -> str:
    numeral = found[0].upper()
    if numeral == "IV" and not re.search(_SIGNS_OF_ROMAN_FOUR, found.string):
        return "I V"
    return str(_ROMAN.get(numeral, found[0]))


def _iso_date(found: re.Match[str]) -> str:
    year, _, month, day = found.groups()
    date = f"{_MONTHS[int(month) - 1]} {_ordinal(int(day))}, {year}"
    time_follows = found[0].endswith("T")
    return f"{date}, " if time_follows else date


def _month_and_day(found: re.Match[str]) -> str:
    month = next(each for each in _MONTHS if each.startswith(found[1][:3]))
    return f"{month} {_ordinal(int(found[2]))}"


def _ordinal(day: int) -> str:
    return f"{day}{_ORDINAL_ENDINGS.get(day if day < 20 else day % 10, 'th')}"


def _year(century: str, rest: str) -> str:
    if century == "20" and rest < "10":
        return century + rest  # "two thousand and five"
    return f"{century} hundred" if rest == "00" else f"{century} {_two_digits(rest)}"


def _two_digits(digits: str) -> str:
    return f"oh {digits[1]}" if digits.startswith("0") else digits


def _decade(found: re.Match[str]) -> str:
    century, tens = found.groups("")
    if tens == "0":
        return "two thousands" if century == "20" else f"{century} hundreds"
    return f"{century} {_DECADES[tens]}".strip()


def _clock(found: re.Match[str]) -> str:
    hours, minutes, seconds, zone, half_of_day = found.groups("")
    hour = int(hours)
    if minutes != "00":
        said = f"{hour} {_two_digits(minutes)}"
    elif half_of_day:
        said = str(hour)
    elif hour == 0 and not seconds.strip("0."):
        said = "midnight"
    else:
        said = f"{hour} o'clock" if 1 <= hour <= 12 else f"{hour} hundred"
    if seconds.strip("0."):
        said += f" and {_counted(seconds.removeprefix('0'), 'second')}"
    return f"{said} UTC" if zone else f"{said} {half_of_day.strip()}".strip()


def _money(found: re.Match[str]) -> str:
    sign, whole, fraction, scale = found.groups("")
    currency = _CURRENCIES[sign]
    decimals = fraction.removeprefix(".")
    if len(decimals) == 2 and not scale:
        cents = decimals.lstrip("0")
        if whole == "0" and cents:
            return f"{cents} pence" if sign == "£" else _counted(cents, "cent")
        return f"{_counted(whole, currency)} {cents}".strip()
    scale_word = _SCALES.get(scale, scale.strip())
    return _counted(f"{whole}{fraction} {scale_word}".strip(), currency)


def _duration(found: re.Match[str]) -> str:
    parts = re.findall(r"([\d.]+)([dhms])", found[0])
    if found[0] in ("2d", "3d"):
        return found[0]
    if len(parts) == 1 and parts[0][1] == "m":  # minutes, meters, millions or a container's millicores
        return found[0]
    return " ".join(_counted(re.sub(r"^0(?=\d)", "", number), _TIME_UNITS[letter]) for number, letter in parts)


def _measure(found: re.Match[str]) -> str:
    number, symbol = found.groups()
    if symbol in _UNITS_WITH_NO_PLURAL:
        return f"{number} {_UNITS_WITH_NO_PLURAL[symbol]}"
    return _counted(number, _UNITS.get(symbol) or _TIME_UNITS[symbol])


def _fraction(found: re.Match[str]) -> str:
    """Says a score or a fraction. What may be a date keeps its slash."""
    written = found[0]
    before = found.string[: found.start()]
    after = found.string[found.end() :]
    if written == "24/7":
        return "24 7"
    if written in _FRACTIONS and re.match(r" (?:of|the|an?)\b", after):
        return _FRACTIONS[written]
    may_be_date = re.search(r"\b(?:on|by|due|until|since|before|after) $", before[-8:]) and len(found[2]) <= 2
    is_score = len(found[1]) < 10 and len(found[2]) < 10 and int(found[1]) <= int(found[2])
    return f"{found[1]} out of {found[2]}" if is_score and not may_be_date else written


def _counted(number: str, unit: str) -> str:
    """Returns the number with its unit, in the plural unless the number is 1."""
    return f"{number} {unit}" if number == "1" else f"{number} {unit}s"
