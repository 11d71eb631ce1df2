"""A host's settings file, edited in place so that every byte around an edit stays as the user left it."""

from abc import ABC, abstractmethod
from copy import deepcopy
from pathlib import Path
from typing import Any

from talk.errors import TalkError

Where = tuple[str, ...]  # the keys that lead from the top of the file to a value


class Document(ABC):
    """Each edit is made to the text and to the parsed value, and counts only if the two still agree."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.data = path, data
        try:
            self.text = data.decode()  # the parsers would read UTF-16 too, but the hosts do not
            self.value = deepcopy(self._parse(data))  # as each edit will, which has less room for depth
        except UnicodeError:
            raise self.unusable("is not UTF-8 text") from None
        except RecursionError:
            raise self.unusable("is nested too deeply") from None
        except ValueError as error:
            raise self.unusable(f"cannot be parsed ({error})") from None
        if not isinstance(self.value, dict):
            raise self.unusable("does not hold named settings")

    def unusable(self, problem: str) -> TalkError:
        return TalkError(f"{self.path} {problem}", "It was left untouched. Correct it, and run this again.")

    def get(self, where: Where) -> Any:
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
        expected = deepcopy(self.value)
        del _follow(expected, where)[key]
        self._accept(self._removed(where, key), expected)

    def replace(self, where: Where, value: Any) -> None:
        expected = deepcopy(self.value)
        _follow(expected, where[:-1])[where[-1]] = value
        self._accept(self._replaced(where, value), expected)

    def _accept(self, data: bytes, expected: Any) -> None:
        try:
            agree = self._parse(data) == expected
        except ValueError:
            agree = False
        if not agree:
            raise self._too_unusual()
        self.data, self.text, self.value = data, data.decode(), expected

    def _spliced(self, start: int, end: int, new: str) -> bytes:
        return (self.text[:start] + new + self.text[end:]).encode()

    def _too_unusual(self) -> TalkError:
        return TalkError(
            f"{self.path} is written in a way that talk cannot edit safely",
            "It was left untouched. Make the change by hand, as talk's docs/install.md shows.",
        )

    @abstractmethod
    def _parse(self, data: bytes) -> Any:
        """Raises ValueError."""

    @abstractmethod
    def _added(self, where: Where, key: str | None, value: Any) -> bytes: ...

    @abstractmethod
    def _removed(self, where: Where, key: str | int) -> bytes: ...

    @abstractmethod
    def _replaced(self, where: Where, value: Any) -> bytes: ...


def _follow(value: Any, where: Where) -> Any:
    for key in where:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def line_ending(data: bytes) -> str:
    return "\r\n" if b"\r\n" in data else "\n"
