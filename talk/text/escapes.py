"""Removes a terminal's escape sequences, as in pasted output: colours, window titles and links' addresses."""

import re

LONGEST_CHARACTERS = 4096  # in a title or an address; past that, or its line, it is taken for text

_CONTROL = r"(?:\x1b\[|\x9b)[0-?]{0,64}+[ -/]{0,4}+"
_STRING = rf"(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\a\n\x1b\x90-\x9f]{{0,{LONGEST_CHARACTERS}}}+"
_SHORT = r"\x1b[!-/]{0,4}+"
_WHOLE = rf"{_CONTROL}[@-~]|{_STRING}(?:\a|\x9c|\x1b\\)|{_SHORT}[0-~]"
_BEGUN = rf"(?:{_CONTROL}|{_STRING}\x1b?|{_SHORT})\Z"


def without_escapes(text: str) -> str:
    return re.sub(_WHOLE, "", text) if _may_hold_one(text) else text


class WithoutEscapes:
    """Removes escape sequences from a stream, even where one is split between chunks."""

    def __init__(self) -> None:
        self._held = ""  # a sequence that the last chunk began but did not end

    def feed(self, chunk: str) -> str:
        text = self._held + chunk
        self._held = ""
        return re.sub(f"({_BEGUN})|{_WHOLE}", self._hold, text) if _may_hold_one(text) else text

    def finish(self) -> str:
        text = self._held
        self._held = ""
        return without_escapes(text)

    def _hold(self, found: re.Match[str]) -> str:
        """Removes a sequence, and keeps it for the next chunk if it has not ended."""
        self._held = found[1] or ""
        return ""


def _may_hold_one(text: str) -> bool:
    """Looks for a character that opens a sequence. Most text has none, which saves compiling the patterns."""
    return any(opener in text for opener in "\x1b\x90\x98\x9b\x9d\x9e\x9f")
