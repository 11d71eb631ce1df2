"""Lengths of time, as people say them and as they are said back."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}

_WORD = rf"(?:{'|'.join(NUMBERS)}|hundred|thousand)\b"
_NUMBER = rf"(?:\d*\.\d+|\d+|{_WORD}(?:(?: (?:and|point))? {_WORD}){{0,6}})"
_PART = r"(?:half|quarters?)\b"
_UNIT = r"(?:days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|(?<=\d)[hms]|(?<=\d )[hms])(?![a-z'])"
_TERM = re.compile(
    rf"(?<![a-z\d.'])(?:(?P<count>{_NUMBER}|a couple(?: of)?|an?\b(?: {_NUMBER})?) ?)?"
    rf"(?:(?P<plus>and )?(?P<parts>a |one |three )?(?P<part>{_PART})(?: of)?(?: an?)? )?(?:more )?"
    rf"(?P<unit>{_UNIT})(?: and a (?P<after>{_PART})(?! (?:of )?(?:an? )?{_UNIT}))?"
)
_BETWEEN = re.compile(r" ?(and |plus )?")


def find_duration(text: str) -> tuple[float, str] | None:
    """The first length of time in the text, in seconds, and the rest of the text, in lower case."""
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", text.lower().replace("’", "'"))
    plain = re.sub(r"(?<=\d)([hm])(?=\d)", r"\1 ", plain.replace("½", " and a half").replace(" 1/2", " and a half"))
    plain = " ".join(re.sub(r"[^\w.']|\.(?!\d)|(?<=[a-z.])\.", " ", plain).split())
    seconds, start, end = 0.0, None, 0
    for term in _TERM.finditer(plain):
        if not (term["count"] or term["part"]):
            continue
        if start is not None and not _BETWEEN.fullmatch(plain[end : term.start()]):
            break
        if start is None and re.fullmatch("an? second", term[0]) and re.search(r"\ba second (timer|one)", plain):
            continue
        seconds, start, end = seconds + _seconds(term), term.start() if start is None else start, term.end()
    return None if start is None else (seconds, " ".join(f"{plain[:start]} {plain[end:]}".split()))


def _seconds(term: re.Match[str]) -> float:
    count, part = _count(term["count"] or ""), _fraction(term["part"]) * (3 if term["parts"] == "three " else 1)
    if part:  # "two and a half hours", or "three quarters of an hour"
        count = count + part if term["plus"] else (count or 1) * part
    unit = next(size for name, size in UNITS.items() if name[0] == term["unit"][0])
    return (count + _fraction(term["after"])) * unit


def _fraction(word: str | None) -> float:
    return 0 if not word else 0.5 if word == "half" else 0.25


def _count(text: str) -> float:
    if text in ("a", "an") or "couple" in text:
        return 2 if "couple" in text else 1
    whole, _, decimals = re.sub(r"^an? ", "", text).partition(" point ")
    if any(letter.isdigit() for letter in whole):
        return float(whole)
    thousands = count = 0
    for word in whole.split():
        if word == "thousand":
            thousands, count = (count or 1) * 1000, 0
        else:
            count = (count or 1) * 100 if word == "hundred" else count + NUMBERS.get(word, 0)
    return thousands + count + float("0." + "".join(str(NUMBERS.get(word, 0)) for word in decimals.split()))


def in_words(seconds: float) -> str:
    """Such as "1 hour and 30 minutes"."""
    parts, left = [], round(seconds, 1)
    for name, size in UNITS.items():
        count, left = divmod(left, size) if size > 1 else (round(left, 1), 0)
        if count:
            parts.append(f"{count:g} {name}{'s' * (count != 1)}")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]])) or "0 seconds"
