"""Finds the words of a text, so that they can be compared whatever their case, accents and punctuation."""

import re
import unicodedata

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f])"
WORD = re.compile(rf"[{_UNSPACED}]|{_LETTER}+(?:['’]{_LETTER}+)*")


def words(text: str) -> list[str]:
    """Returns the words of the text, in lower case and without accents."""
    return [_plain(word) for word in WORD.findall(text)]


def _plain(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold().replace("’", "'"))
    letters = letters.replace(" ", "")  # a few ligatures stand for several words
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


def without_ending(text: str, phrase: str) -> str | None:
    """Returns the text before its closing `phrase`, or None if it does not close on it."""
    ending = words(phrase)
    if not ending or words(text)[-len(ending) :] != ending:
        return None
    first_of_phrase = list(WORD.finditer(text))[-len(ending)]
    return text[: first_of_phrase.start()].rstrip(" ,;:-")
