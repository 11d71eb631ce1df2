"""Tells whether two transcripts of the same speech would get the same answer."""

import re
from itertools import groupby

from talk.text.number_words import NUMBERS
from talk.text.words import words

_SAYS_NOTHING = frozenset(("a", "an", "the", "um", "uh", "er", "erm", "ah", "hm", "hmm", "mm"))
# fmt: off
_LONG_FORMS = {
    "can't": "can not", "cannot": "can not", "won't": "will not", "let's": "let us", "gonna": "going to",
    "wanna": "want to", "ok": "okay", "yeah": "yes", "mr": "mister",
}
_LONG_ENDINGS = {"n't": " not", "'re": " are", "'m": " am", "'ll": " will", "'ve": " have", "'d": " would", "'s": " is"}
# fmt: on
_SIGN = re.compile(r"(?<!\w)-(?=\d)|[+#%$€£]")  # which is said, unlike punctuation
_ENDING = re.compile(f"({'|'.join(_LONG_ENDINGS)})$")


def same_meaning(one: str, other: str) -> bool:
    """Returns True if the texts differ only in case, punctuation, spacing, articles, fillers, stutters or short forms.

    Any other word may matter, so in doubt it returns False.
    """
    return _essence(one) == _essence(other) and _SIGN.findall(one) == _SIGN.findall(other)


def _essence(text: str) -> str:
    said = [part for word in words(text) for part in _long_form(word).split() if part not in _SAYS_NOTHING]
    pieces = []
    for word, repeats in groupby(said):
        number = str(NUMBERS.get(word, word))
        if number.isdigit():  # numbers stay apart, and each one counts
            pieces += [f" {number} " for _ in repeats]
        else:
            pieces.append(word)
    return "".join(pieces)


def _long_form(word: str) -> str:
    return _LONG_FORMS.get(word) or _ENDING.sub(lambda ending: _LONG_ENDINGS[ending[0]], word)
