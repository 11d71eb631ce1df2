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
from talk.fs import read_limited
from talk.notices import printable

USER = "user"  # the author of what the person in the room says
MOST_FILE_BYTES = 16_000_000
DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Message(NamedTuple):
    """A message, with the fields that its file has."""

    ts: str
    agent: str
    lang: str
    voice: str
    spoken: bool
    text: str


class Broken(Exception):
    """A file holds no usable message. The exception's text says what is wrong with it."""


def passes_for_user(name: str) -> bool:
    """Tells whether a reader who is shown `from NAME` could take that for the user."""
    visible = "".join(each for each in printable(name) if unicodedata.category(each) != "Cf")
    shown = unicodedata.normalize("NFKC", visible).casefold()
    return bool(re.match(rf"\W*(the\s+)?{USER}(\W*$|\W*\s)", shown))


def load(path: Path) -> Message:
    """Reads a message, or raises Broken. Of another program's record, only the text is required."""
    record = _read_json(path)
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise Broken("it has no `text`")

    def field(name: str) -> str:
        value = record.get(name)
        if not value or isinstance(value, list | dict):
            return ""
        return str(value).strip()

    stamp, _, author = path.stem.partition("Z-")
    return Message(
        ts=field("ts") or stamp,
        agent=field("agent") or author,
        lang=field("lang"),
        voice=field("voice"),
        spoken=field("spoken").lower() in ("true", "1", "yes"),
        text=record["text"],
    )


def _read_json(path: Path) -> object:
    if not path.is_file():
        raise Broken("it is no file")
    try:
        return json.loads(read_limited(path, MOST_FILE_BYTES))
    except TalkError as error:
        # Whoever reports this names the file already.
        problem = error.cause.replace(" ".join(str(path).split()), "it", 1)
        raise Broken(problem.removeprefix("cannot read it: ")) from None
    except UnicodeError:
        raise Broken("it is not UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise Broken(f"it is not JSON: {error}") from None


def days(root: Path) -> list[str]:
    """Returns the names of the bus's folders of messages, which are dates, the oldest first."""
    return sorted(filter(DAY.fullmatch, _listing(root)))


def file_names(day: Path) -> list[str]:
    """Returns the names of a day's messages, without hidden files, which a writer or sync tool has yet to finish."""
    if day.is_file():
        return []
    return [name for name in _listing(day) if name.endswith(".json") and not name.startswith(".")]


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
