"""How a spelling sounds, roughly, so that "pie dantic" comes out near "pydantic"."""

import re
from functools import lru_cache

from talk.text.names import name_parts
from talk.text.words import words

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
# fmt: off
LETTERS = dict(zip("abcdefghijklmnopqrstuvwxyz", (
    "ay", "bee", "see", "dee", "ee", "ef", "jee", "aitch", "i", "jay", "kay", "el", "em", "en", "oh", "pee", "kyu",
    "ar", "es", "tee", "yu", "vee", "dabelyu", "ex", "wi", "zee",
), strict=True))
SHORTHAND = {
    "ctl": "control", "fmt": "format", "sql": "sequel", "cfg": "config", "msg": "message", "pkg": "package",
    "src": "source", "mgr": "manager", "ctx": "context", "cmd": "command", "json": "jason", "yml": "yamel",
    "txt": "text", "svc": "service", "std": "standard",
}
_RULES = [(re.compile(spelling), sound) for spelling, sound in (
    (r"(?<=[aeiouy][^aeiouy])e$|(?<=[aeiou])gh|^k(?=n)|^w(?=r)|'", ""), ("ph", "f"), ("t?ch|sh|ti(?=on)", "S"),
    ("th", "T"), ("c(?=[eiy])", "s"), ("qu", "kw"), ("[cq]", "k"), ("x", "ks"), ("d?g(?=e)", "j"),
    ("(?<=[^aeiou])h|h$", ""), ("ee|ea|ie$|y", "i"), ("oo|ou|ew|ue", "u"), ("(?<=[ao])w", ""), (r"(.)\1+", r"\1"),
)]
# fmt: on
# Each sound is written as its family and then itself, so that a near miss such as "b" for "p" is half a match.
_FAMILIES = ("aeiou", "pbfv", "tdT", "kg", "szSj", "mn", "lrw")
_WITH_FAMILY = {ord(each): f"{n}{each}" for n, family in enumerate(_FAMILIES) for each in family}
_SHORT = re.compile("|".join(SHORTHAND), re.A | re.I)
_INNER_DOT = re.compile(r"(?<!\b[A-Z])\.(?=\w)")
_UNSAYABLE = re.compile(r"(?i)\b[^\W\daeiouy]{1,5}\b|\b[^\W\daeiouy]{2,4}(?=[^\Waeiouylrhw][aeiouy])")


@lru_cache(maxsize=20_000)
def sound(text: str) -> str:
    text = _INNER_DOT.sub(" dot ", text.replace("'", ""))
    if len(parts := [word for part in name_parts(text) for word in words(part)]) != 1:
        return "".join(map(sound, parts))
    word = re.sub("[0-9]", lambda digit: DIGITS[int(digit[0])], parts[0])
    for spelling, said in _RULES:
        word = spelling.sub(said, word)
    return word.translate(_WITH_FAMILY)


def says_shorthand(said: str, spelling: str) -> bool:
    """Whether a word stands for the name's shorthand, as "control" does in "kubectl"."""
    pairs = SHORTHAND.items() if spelling.isalpha() else ()  # "the source files" are not `src_files`
    return any(full in said.lower() and short in spelling for short, full in pairs)


@lru_cache(maxsize=5_000)
def readings(spelling: str) -> frozenset[str]:
    """The sounds of a name as it is written, with its shorthand in full, and with its letters spelled out."""
    dotted = spelling.replace(".", " dot ")
    written = " ".join(name_parts(dotted))
    in_full = _SHORT.sub(lambda short: f" {SHORTHAND[short[0].lower()]} ", dotted)
    spelled = _UNSAYABLE.sub(lambda run: " ".join(LETTERS.get(each, each) for each in run[0].lower()) + " ", written)
    return frozenset(map(sound, (written, in_full, spelled, dotted.replace("_", " underscore "))))
