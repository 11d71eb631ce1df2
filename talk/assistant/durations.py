"""Lengths of time, as people say them and as they are said back."""

import re

from talk.text.number_words import NUMBERS

UNITS_S = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}

_WORD = rf"(?:{'|'.join(NUMBERS)}|hundred|thousand)\b"
_NUMBER = rf"(?:\d*\.\d+|\d+|{_WORD}(?:(?: (?:and|point))? {_WORD}){{0,6}})"
_FRACTION = r"(?:half|quarters?)\b"
_UNIT = r"(?:days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|(?<=\d)[hms]|(?<=\d )[hms])(?![a-z'])"
# A term is an amount of one unit: "two and a half hours", "three quarters of an hour", "an hour and a half".
_TERM = re.compile(
    rf"(?<![a-z\d.'])(?:(?P<count>{_NUMBER}|a couple(?: of)?|an?\b(?: {_NUMBER})?) ?)?"
    rf"(?:(?P<plus>and )?(?P<numerator>a |one |three )?(?P<fraction>{_FRACTION})(?: of)?(?: an?)? )?(?:more )?"
    rf"(?P<unit>{_UNIT})(?: and a (?P<fraction_after>{_FRACTION})(?! (?:of )?(?:an? )?{_UNIT}))?"
)
_BETWEEN_TERMS = re.compile(r" ?(and |plus )?")


def find_duration(text: str) -> tuple[float, str] | None:
    """Returns the text's first length of time, in seconds, and the rest of the text in lower case, or else None."""
    plain = _normalized(text)
    terms = _first_terms(plain)
    if not terms:
        return None
    seconds = sum((_term_s(term) for term in terms), 0.0)
    before = plain[: terms[0].start()]
    after = plain[terms[-1].end() :]
    return seconds, " ".join(f"{before} {after}".split())


def first_unit(text: str) -> str:
    """Returns the unit in which the text's first length of time is given: "second" for "90 secs". It must have one."""
    term = _first_terms(_normalized(text))[0]
    unit = _unit_name(term)
    is_part_of_an_hour = unit == "hour" and _term_s(term) < UNITS_S["hour"]
    return "minute" if is_part_of_an_hour else unit  # "half an hour, no, twenty"


def _normalized(text: str) -> str:
    """Returns the text in lower case, with no punctuation but apostrophes and decimal points."""
    text = text.lower().replace("’", "'")
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text)  # "1,000"
    text = text.replace("½", " and a half").replace(" 1/2", " and a half")
    text = re.sub(r"(?<=\d)([hm])(?=\d)", r"\1 ", text)  # "1h30m"
    text = re.sub(r"[^\w.']|\.(?!\d)|(?<=[a-z.])\.", " ", text)
    return " ".join(text.split())


def _first_terms(text: str) -> list[re.Match[str]]:
    """Returns the first run of adjacent terms, such as the two in "one hour and five minutes"."""
    terms: list[re.Match[str]] = []
    for term in _TERM.finditer(text):
        if not (term["count"] or term["fraction"]):
            continue
        if terms:
            between = text[terms[-1].end() : term.start()]
            if not _BETWEEN_TERMS.fullmatch(between):
                break
        elif _is_ordinal(term, text):
            continue
        terms.append(term)
    return terms


def _is_ordinal(term: re.Match[str], text: str) -> bool:
    """Returns whether the term is the "a second" of "a second timer", which is no length of time."""
    return bool(re.fullmatch("an? second", term[0]) and re.search(r"\ba second (timer|one)", text))


def _term_s(term: re.Match[str]) -> float:
    count = _count(term["count"] or "")
    fraction = _fraction(term["fraction"])
    if term["numerator"] == "three ":
        fraction *= 3
    if fraction and term["plus"]:  # "two and a half hours"
        count += fraction
    elif fraction:  # "three quarters of an hour"
        count = (count or 1) * fraction
    count += _fraction(term["fraction_after"])
    return count * UNITS_S[_unit_name(term)]


def _unit_name(term: re.Match[str]) -> str:
    initial = term["unit"][0]
    return next(name for name in UNITS_S if name.startswith(initial))


def _fraction(word: str | None) -> float:
    if not word:
        return 0
    return 0.5 if word == "half" else 0.25


def _count(text: str) -> float:
    """Reads a number that is in digits or in words. An empty text is 0."""
    if "couple" in text:
        return 2
    if text in ("a", "an"):
        return 1
    without_article = re.sub(r"^an? ", "", text)
    whole, _, decimals = without_article.partition(" point ")
    if any(character.isdigit() for character in whole):
        return float(whole)
    decimal_digits = "".join(str(NUMBERS.get(word, 0)) for word in decimals.split())
    return _whole_number(whole) + float(f"0.{decimal_digits}")


def _whole_number(text: str) -> int:
    """Reads words such as "two thousand and five"."""
    thousands = 0
    rest = 0
    for word in text.split():
        if word == "thousand":
            thousands = (rest or 1) * 1000
            rest = 0
        elif word == "hundred":
            rest = (rest or 1) * 100
        else:
            rest += NUMBERS.get(word, 0)
    return thousands + rest


def in_words(seconds: float) -> str:
    """Returns the length of time as it is said, such as "1 hour and 30 minutes"."""
    parts = []
    left_s = round(seconds, 1)
    for name, unit_s in UNITS_S.items():
        if name == "second":
            count = round(left_s, 1)
        else:
            count, left_s = divmod(left_s, unit_s)
        if count:
            unit = name if count == 1 else f"{name}s"
            parts.append(f"{count:g} {unit}")
    if not parts:
        return "0 seconds"
    *earlier, last = parts
    return f"{', '.join(earlier)} and {last}" if earlier else last
