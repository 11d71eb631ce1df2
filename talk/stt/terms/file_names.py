"""Writes a file's name as a name, where it was said with its "dot": "main dot pie" is `main.py`."""

import re

from talk.stt.terms.entries import letters_of
from talk.stt.terms.spans import ARTICLES

_SAID_AS_WRITTEN = """py js ts jsx tsx mjs json jsonl yaml yml toml md mdx txt rs go rb java kt swift c h cpp hpp cs php
    sh ps1 sql html css scss vue svelte xml csv tsv ini cfg conf lock log proto tf lua ex exs dart scala ipynb
    png jpg svg pdf zip gz exe"""
# fmt: off
_SOUNDS = {
    "pie": "py", "pi": "py", "pai": "py", "jason": "json", "jayson": "json", "text": "txt", "sequel": "sql",
    "yammel": "yaml", "yamel": "yaml", "tommel": "toml", "tomel": "toml", "tomal": "toml", "tomol": "toml",
}
# fmt: on
EXTENSIONS = {extension: extension for extension in _SAID_AS_WRITTEN.split()} | _SOUNDS
_ATTRIBUTES = {"math.pi", "np.pi", "numpy.pi", "torch.pi", "response.text", "element.text"}  # that sound like files
_VERBS = {"go", "log", "lock", "zip", "text"}  # among the extensions; after a comma, they begin a clause
_NO_STEMS = ARTICLES | {"to", "in", "of", "or", "and", "with", "as", "all", "any", "for", "from", "is"}
# A stem, then "dot" or a dot that the recognizer wrote, then an extension as a word or as single letters.
_NAME = re.compile(r"(?i)\b(\w+)(,? dot,? |\.)((?:[a-z]\.? ){1,3}[a-z]\b(?!')|\w+)")


def with_file_names(text: str) -> str:
    """Returns the English text with each name of a file joined to its extension."""
    return _NAME.sub(_joined, text)


def _joined(name: re.Match[str]) -> str:
    stem, dot, ending = name.groups()
    letters = letters_of(ending)
    extension = EXTENSIONS.get(letters)
    if f"{stem.lower()}.{letters}" in _ATTRIBUTES:
        return f"{stem}.{letters}"
    is_written = dot == "." and (letters not in _SOUNDS or letters == "text")
    begins_clause = dot.endswith(", ") and letters in _VERBS
    if not extension or is_written or begins_clause or stem.lower() in _NO_STEMS:
        return name[0]
    return f"{stem}.{extension}"
