"""Works out roughly how a spelling sounds, so that "pie dantic" comes out near "pydantic"."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from rapidfuzz.distance import Indel

from talk.text.names import name_parts
from talk.text.number_words import WORD_FOR_NUMBER
from talk.text.words import words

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
# fmt: on
# Spellings and their sounds, applied in this order. A capital stands for a sound that has no letter of its own.
_SPELLINGS = (
    (r"(?<=[aeiouy][^aeiouy\n])e$|(?<=[aeiou])gh|^k(?=n)|^w(?=r)|'", ""),  # silent letters
    ("ph", "f"),
    ("(?<=s)ch|ch(?=[lr])", "k"),
    ("t?ch|sh|ti(?=on)", "S"),
    ("th", "T"),
    ("c(?=[eiy])", "s"),
    ("qu", "kw"),
    ("[cq]", "k"),
    ("x", "ks"),
    ("d?g(?=e)", "j"),
    (r"(?<=[^aeiou\n])h|h$", ""),
    ("(?<=.)z", "s"),
    ("au|awe?|ou(?=d)", "o"),  # recognizers pick freely among Claude, Clawed and Cloud
    ("ee|ea|ie$|y", "i"),
    ("oo|ou|ew|ue", "u"),
    ("(?<=[ao])w", ""),
    (r"(.)\1+", r"\1"),
)
_RULES = [(re.compile(spelling, re.MULTILINE), said) for spelling, said in _SPELLINGS]
# Each sound is written as its family and then itself, so that a near miss such as "b" for "p" is half a match.
_FAMILIES = ("aeiou", "pbfv", "tdT", "kg", "szSj", "mn", "lrw")
_WITH_FAMILY = {ord(each): f"{n}{each}" for n, family in enumerate(_FAMILIES) for each in family}
# A finer scale, for telling thousands of terms apart: the more alike two sounds are, the more characters they share.
# A consonant has its manner, its pair of a voiced and a voiceless sound, and itself. A vowel counts for less.
# fmt: off
_FINE_CODES = str.maketrans({
    "p": "!1p", "b": "!1b", "t": "!2t", "d": "!2d", "k": "!3k", "g": "!3g",
    "f": "~4f", "v": "~4v", "T": "~2T", "s": "~5s", "z": "~5z", "S": "~6S", "j": "~6j",
    "m": "^7m", "n": "^7n", "l": "=8l", "r": "=9r", "w": "=w",
    "a": "@a", "e": "@e", "i": "@i", "o": "@o", "u": "@u",
})
# fmt: on
_FAINT_R = re.compile(r"(?<=[aeiou])r(?![aeiou])")  # which many speakers leave out
_WEAK_ENDING = re.compile(r"(?<=\w{3})[aeou]R(?=s?$)", re.MULTILINE)  # "schemer" is said like "schema"
_ANY_SHORTHAND = re.compile("|".join(SHORTHAND), re.ASCII | re.IGNORECASE)
_INNER_DOT = re.compile(r"(?<!\b[A-Z])\.(?=\w)")
# Consonants that are said letter by letter: a word with no vowel, or a start such as that of "htmlparser".
_UNSAYABLE = re.compile(r"(?i)\b[^\W\daeiouy]{1,5}\b|\b[^\W\daeiouy]{2,4}(?=[^\Waeiouylrhw][aeiouy])")


def phonetic_key(word: str) -> str:
    """Returns the sounds of one lower-case word, a letter for each. Words that sound alike mostly get the same key.

    Many words can be given at once, one on each line, which is far quicker.
    """
    key = re.sub("[0-9]", lambda digit: WORD_FOR_NUMBER[int(digit[0])], word)
    for spelling, said in _RULES:
        key = spelling.sub(said, key)
    return key


@lru_cache(maxsize=20_000)
def sound(text: str) -> str:
    """Returns the keys of all the words in a text or a name, in a form for measuring how alike two of them are."""
    text = _INNER_DOT.sub(" dot ", text.replace("'", ""))
    parts = [word for part in name_parts(text) for word in words(part)]
    if len(parts) == 1:
        return phonetic_key(parts[0]).translate(_WITH_FAMILY)
    return "".join(map(sound, parts))  # so that each word is cached


def fine_sounds(phrases: Sequence[str]) -> list[str]:
    """Returns the sound of each phrase of lower-case words, on the finer scale."""
    distinct = list(dict.fromkeys(chain.from_iterable(map(str.split, phrases))))
    keys = phonetic_key("\n".join(distinct))
    keys = _WEAK_ENDING.sub("a", _FAINT_R.sub("R", keys))
    codes = dict(zip(distinct, keys.translate(_FINE_CODES).split("\n"), strict=False))
    return ["".join([codes[word] for word in phrase.split()]) for phrase in phrases]


def likeness(one: str, other: str) -> float:
    """Returns how alike two texts sound, from 0 to 1."""
    return sound_likeness(sound(one), sound(other))


def sound_likeness(one_sound: str, other_sound: str) -> float:
    """Returns how alike two results of `sound` are, from 0 to 1."""
    return Indel.normalized_similarity(one_sound, other_sound)


def says_shorthand(said: str, spelling: str) -> bool:
    """Returns whether a word stands for the name's shorthand, as "control" does in "kubectl"."""
    if not spelling.isalpha():  # "the source files" are not `src_files`
        return False
    return any(full in said.lower() and short in spelling for short, full in SHORTHAND.items())


@lru_cache(maxsize=5_000)
def readings(spelling: str) -> frozenset[str]:
    """Returns the sounds of a name: as written, with its shorthand in full, spelled out, and with its underscores."""
    dotted = spelling.replace(".", " dot ")
    written = " ".join(name_parts(dotted))
    in_full = _ANY_SHORTHAND.sub(_in_full, dotted)
    spelled = _UNSAYABLE.sub(_letter_names, written)
    with_underscores = dotted.replace("_", " underscore ")
    return frozenset(map(sound, (written, in_full, spelled, with_underscores)))


def _in_full(shorthand: re.Match[str]) -> str:
    return f" {SHORTHAND[shorthand[0].lower()]} "


def _letter_names(letters: re.Match[str]) -> str:
    names = [LETTERS.get(letter, letter) for letter in letters[0].lower()]
    return " ".join(names) + " "
