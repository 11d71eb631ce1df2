"""The real words of a language, rare ones too: "pedantic" is not a misspelling of "pydantic"."""

import gzip
import json
from collections.abc import Container
from functools import lru_cache
from importlib.resources import files

FEWEST_LETTERS = 4


@lru_cache(maxsize=1)
def real_words(language: str) -> Container[str]:
    """Returns the language's words in lower case, or none if it has no word list."""
    counts = files("spellchecker") / "resources" / f"{language}.json.gz"
    if not counts.is_file():
        return frozenset()
    # This loads during a reply. Only a call into Python lets the speaker's thread run before its buffer is empty.
    words = json.loads(gzip.decompress(counts.read_bytes()), parse_int=lambda _: None)
    return frozenset(word for word in words if len(word) >= FEWEST_LETTERS)
