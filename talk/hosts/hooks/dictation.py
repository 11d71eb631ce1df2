"""Reads out a command or a path so that a listener could write it down, with every mark, capital and space."""

import re
from collections.abc import Iterator

# fmt: off
MARKS = {
    " | ": "piped to", " && ": "and then", " || ": "or else",
    "-": "hyphen", ".": "dot", "_": "underscore", "/": "slash", "\\": "backslash", "*": "star", "~": "tilde",
    "$": "dollar", "|": "pipe", "&": "ampersand", ";": "semicolon", ">": "greater than", "<": "less than",
    "=": "equals", "`": "backtick", "'": "single quote", '"': "double quote", ",": "comma", ":": "colon",
    "!": "exclamation mark", "?": "question mark", "#": "number sign", "@": "at sign", "%": "percent", "^": "caret",
    "+": "plus", "(": "open paren", ")": "close paren", "[": "open bracket", "]": "close bracket", "{": "open brace",
    "}": "close brace", "\n": "new line", "\t": "tab", " ": "space",
}
# fmt: on
DASH = "dash"  # a hyphen that begins an argument, and so stands for the space before it too
CAPITAL = "capital"
ALL_CAPITALS = "uppercase"
UNUSUAL = "an unusual character"
LONGEST_NUMBER = 4  # digits; a longer one is read a digit at a time

_ANY_MARK = "|".join(map(re.escape, MARKS))
_TOKEN = re.compile(
    rf"""(?P<dashes>(?<![^ ])-+)
       | (?P<flag>(?<=-)(?<![^ ]-)[a-zA-Z]{{1,4}}(?![^ ]))
       | (?P<word>[A-Z]?[a-z]+|[A-Z]+(?![a-z]))
       | (?P<number>[0-9]+)
       | (?P<mark>{_ANY_MARK})
       | (?P<unusual>.)""",
    re.VERBOSE,
)
# Words that would be taken for the name of a mark, or that are part of a hash, are spelled.
_NAMES = "|".join([*MARKS.values(), DASH, CAPITAL, ALL_CAPITALS])
_MISLEADING = re.compile(rf"(?i:{_NAMES})(?![a-z])|[a-f]+[0-9]")


def can_dictate(text: str) -> bool:
    """Returns whether every character of the text has a name."""
    return not any(token["unusual"] for token in _TOKEN.finditer(text))


def dictated(text: str) -> str:
    """Returns the words to say. Two texts that can be dictated never get the same ones."""
    return " ".join(word for token in _TOKEN.finditer(text) for word in _words_for(token))


def _words_for(token: re.Match[str]) -> Iterator[str]:
    text = token[0]
    if token["dashes"]:
        yield from [DASH] * len(text)
    elif _is_said_whole(token):
        if text[0].isupper():
            yield ALL_CAPITALS if text.isupper() else CAPITAL
        yield text.lower()
    elif text.isalpha() and not token["unusual"]:
        for letter in text:
            yield f"{CAPITAL} {letter}" if letter.isupper() else letter.upper()
    elif token["number"]:
        is_short = len(text) <= LONGEST_NUMBER and not text.startswith("0")
        yield text if is_short else " ".join(text)
    elif not _is_implied_space(token):
        yield MARKS.get(text, UNUSUAL)


def _is_said_whole(token: re.Match[str]) -> bool:
    """Returns whether the token is a word that need not be spelled."""
    if not token["word"] or len(token[0]) == 1:
        return False
    follows_digit = _character_before(token).isdigit()  # said whole, it would seem to follow a space
    return not (follows_digit or _MISLEADING.match(token.string, token.start()))


def _is_implied_space(token: re.Match[str]) -> bool:
    """Returns whether the token is a space that goes without saying: before a dash, or between two words."""
    following = _TOKEN.match(token.string, token.end())
    before = _character_before(token)
    if token[0] != " " or not (before and following):
        return False
    if following["dashes"]:
        return before not in " -"
    return before.isalnum() and following[0].islower() and _is_said_whole(following)


def _character_before(token: re.Match[str]) -> str:
    return token.string[token.start() - 1] if token.start() else ""
