"""Leaves out what should not be read aloud."""

import re
import unicodedata

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_MARKS = re.compile(r"`+|(?<![\w])\*+(?=\S)|(?<=\S)\*+(?!\w)|^(?:#+|[-*>•])\s")
_OPEN, _CLOSE = "<think>", "</think>"


def speakable(text: str) -> str:
    """Without Markdown's marks, emoji and control characters. Empty if no word is left."""
    text = _MARKS.sub("", _ESCAPES.sub("", text))
    text = "".join(" " if _is_silent(letter) else letter for letter in text)
    return " ".join(text.split()) if any(letter.isalnum() for letter in text) else ""


def _is_silent(letter: str) -> bool:
    kind = unicodedata.category(letter)
    return kind in ("Cc", "Cs", "Co", "Cn") or letter in "\ufe0f\ufeff" or (kind in ("So", "Sk") and letter >= "\u2300")


class WithoutThinking:
    """Drops <think>...</think> from a stream, even where a tag is split between chunks."""

    def __init__(self) -> None:
        self._unread = ""
        self._thinking = False

    def feed(self, chunk: str) -> str:
        text, kept = self._unread + chunk, ""
        while True:
            tag = _CLOSE if self._thinking else _OPEN
            before, found, after = text.partition(tag)
            if not found:
                break
            kept += "" if self._thinking else before
            text, self._thinking = after, not self._thinking
        clear = next((n for n in range(max(len(text) - len(tag), 0), len(text)) if tag.startswith(text[n:])), len(text))
        self._unread = text[clear:]
        return kept + ("" if self._thinking else text[:clear])

    def finish(self) -> str:
        return "" if self._thinking else self._unread
