"""One message, and its file."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from talk.errors import TalkError
from talk.notices import printable

USER = "user"  # the author of what the person in the room says
LARGEST_FILE = 16_000_000
DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Message(NamedTuple):
    ts: str
    agent: str
    lang: str
    voice: str
    spoken: bool
    text: str


class Broken(Exception):
    """Says what is wrong with the file."""


def passes_for_user(name: str) -> bool:
    """Whether a reader who is shown `from NAME` could take that for the user."""
    visible = "".join(each for each in printable(name) if unicodedata.category(each) != "Cf")
    shown = unicodedata.normalize("NFKC", visible).casefold()
    return bool(re.match(rf"\W*(the\s+)?{USER}(\W*$|\W*\s)", shown))


def load(path: Path) -> Message:
    """Of another program's record, only the text is required."""
    try:
        if not path.is_file():
            raise Broken("it is no file")
        if path.stat().st_size > LARGEST_FILE:
            raise Broken(f"it is over {LARGEST_FILE // 1_000_000} MB")
        record = json.loads(path.read_bytes())
    except OSError as error:
        raise Broken(error.strerror) from None
    except (ValueError, RecursionError) as error:
        raise Broken("it is not UTF-8" if isinstance(error, UnicodeError) else f"it is not JSON: {error}") from None
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise Broken("it has no `text`")

    def field(name: str) -> str:
        value = record.get(name)
        return str(value).strip() if value and not isinstance(value, list | dict) else ""

    stamp, _, author = path.stem.partition("Z-")
    return Message(
        field("ts") or stamp,
        field("agent") or author,
        field("lang"),
        field("voice"),
        field("spoken").lower() in ("true", "1", "yes"),
        record["text"],
    )


def days(root: Path) -> list[str]:
    return sorted(filter(DAY.fullmatch, _listing(root)))


def file_names(day: Path) -> list[str]:
    """Hidden files are those that a writer or a sync tool has yet to finish."""
    return [name for name in (() if day.is_file() else _listing(day)) if name[-5:] == ".json" and name[0] != "."]


def _listing(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 (a Path for each of 100,000 names takes too long)
    except FileNotFoundError:
        return []


@contextmanager
def using_bus(root: Path) -> Iterator[None]:
    """Names the bus as the cause of a failure to read or write."""
    try:
        yield
    except BrokenPipeError:  # which is the output's
        raise
    except OSError as error:
        remedy = "Free some space, or set TALK_BUS_DIR to a folder that you can write to."
        raise TalkError(f"cannot use the bus in {root}: {error.strerror}", remedy) from None
