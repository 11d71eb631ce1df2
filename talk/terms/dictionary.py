"""The real words of a language, rare ones too: "pedantic" is not a misspelling of "pydantic"."""

from collections.abc import Container
from functools import lru_cache

from spellchecker import SpellChecker


@lru_cache(maxsize=1)
def real_words(language: str) -> Container[str]:
    """In lower case. Empty for a language that has no list."""
    if language not in SpellChecker.languages():
        return frozenset()
    return frozenset(word for word in SpellChecker(language).word_frequency.dictionary if len(word) > 3)
