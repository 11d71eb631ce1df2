"""A host's settings file, edited in place so that every byte around an edit stays as the user left it."""

import re
from abc import ABC, abstractmethod
from copy import deepcopy
from pathlib import Path
from typing import Any

from talk.errors import TalkError

Where = tuple[str, ...]  # the keys that lead from the top of the file to a value

LINE_BREAK = re.compile(r"\r\n|\r|\n")


class Document(ABC):
    """The text of a settings file together with its parsed value. A subclass knows one format.

    Each edit is made to the text and to the parsed value, and counts only if the two still agree.
    """

    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.data = data
        if b"\0" in data:  # as there is in UTF-16, which the parsers would read and the hosts do not
            raise self.unusable("is not UTF-8 text")
        try:
            self.text = data.decode()
            # Each edit copies the value, and copying fails at a lesser depth than parsing, so it is tried here.
            self.value = deepcopy(self._parse(data))
        except UnicodeError:
            raise self.unusable("is not UTF-8 text") from None
        except RecursionError:
            raise self.unusable("is nested too deeply") from None
        except ValueError as error:
            raise self.unusable(f"cannot be parsed ({error})") from None
        if not isinstance(self.value, dict):
            raise self.unusable("does not hold named settings")

    def unusable(self, problem: str) -> TalkError:
        """Returns the error that asks the user to correct this problem in the file."""
        return TalkError(f"{self.path} {problem}", "It was left untouched. Correct it, and run this again.")

    def get(self, where: Where) -> Any:
        """Returns the value that the keys lead to, or None if there is none."""
        return _follow(self.value, where)

    def add(self, where: Where, key: str | None, value: Any) -> None:
        """Puts the value last in a mapping, or without a key in a list."""
        expected = deepcopy(self.value)
        if key is None:
            _follow(expected, where).append(value)
        else:
            _follow(expected, where)[key] = value
        self._accept(self._added(where, key, value), expected)

    def remove(self, where: Where, key: str | int) -> None:
        """Removes a key from a mapping, or the item with that index from a list."""
        expected = deepcopy(self.value)
        del _follow(expected, where)[key]
        self._accept(self._removed(where, key), expected)

    def replace(self, where: Where, value: Any) -> None:
        """Replaces the value that the keys lead to."""
        expected = deepcopy(self.value)
        _follow(expected, where[:-1])[where[-1]] = value
        self._accept(self._replaced(where, value), expected)

    def _accept(self, data: bytes, expected: Any) -> None:
        """Adopts the edited text if it parses to the expected value, and raises if not."""
        try:
            agree = self._parse(data) == expected
        except ValueError, RecursionError:  # the latter for a YAML value that holds itself
            agree = False
        if not agree:
            raise self._too_unusual()
        self.data = data
        self.text = data.decode()
        self.value = expected

    def _spliced(self, start: int, end: int, new: str) -> bytes:
        """Returns the file's content with `new` in place of the characters from `start` to `end`."""
        return (self.text[:start] + new + self.text[end:]).encode()

    def _line_start(self, index: int) -> int:
        """Returns where the line on which the index lies begins."""
        return max(self.text.rfind(character, 0, index) for character in "\r\n") + 1

    def _line_end(self, index: int) -> int:
        """Returns where the line on which the index lies ends, before its line break."""
        line_break = LINE_BREAK.search(self.text, index)
        return line_break.start() if line_break else len(self.text)

    def _next_line_start(self, index: int) -> int:
        """Returns where the line on which the index lies ends, after its line break."""
        line_break = LINE_BREAK.search(self.text, index)
        return line_break.end() if line_break else len(self.text)

    def _too_unusual(self) -> TalkError:
        return TalkError(
            f"{self.path} is written in a way that talk cannot edit safely",
            "It was left untouched. Make the change by hand, as talk's docs/installed-files.md shows.",
        )

    @abstractmethod
    def _parse(self, data: bytes) -> Any:
        """Returns the value that the content stands for. Raises ValueError if it is malformed."""

    @abstractmethod
    def _added(self, where: Where, key: str | None, value: Any) -> bytes:
        """Returns the file's content as `add` would leave it."""

    @abstractmethod
    def _removed(self, where: Where, key: str | int) -> bytes:
        """Returns the file's content as `remove` would leave it."""

    @abstractmethod
    def _replaced(self, where: Where, value: Any) -> bytes:
        """Returns the file's content as `replace` would leave it."""


def _follow(value: Any, where: Where) -> Any:
    """Looks up each key in turn in nested mappings. Returns None if one is missing."""
    for key in where:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def line_ending(data: bytes) -> str:
    """Returns the kind of line break that the content uses."""
    return next((ending for ending in ("\r\n", "\n", "\r") if ending.encode() in data), "\n")
