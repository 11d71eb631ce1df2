"""Posting. Writers take turns and never use a stamp twice, so the files' names are in the order of posting."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from talk.bus.message import Message, using_bus
from talk.fs import open_private, private_folder, retry_if_shared, write_atomic
from talk.paths import file_name, stamp

TURN_WAIT_S = 5  # after which a writer that has stalled is passed


def post(root: Path, agent: str, text: str, lang: str = "", voice: str = "", spoken: bool = False) -> Path:
    author, now = file_name(agent), datetime.now(UTC)
    message = Message(f"{now:%Y-%m-%dT%H:%M:%S.%fZ}", agent, lang, voice, spoken, text)
    partial = root / "state" / f".{os.urandom(6).hex()}.tmp"
    with using_bus(root), ExitStack() as tidying:
        private_folder(partial.parent)
        tidying.callback(partial.unlink, missing_ok=True)
        with open(partial, "wb", opener=open_private) as file:
            file.write(json.dumps(message._asdict(), ensure_ascii=False).encode(errors="replace") + b"\n")
            file.flush()
            os.fsync(file.fileno())
        with _turn(root / "state/post.lock"):
            previous, _ = latest(root)
            when = _after(previous)
            name = f"{when:%Y-%m-%d}/{stamp(when)}Z-{author}.json"
            private_folder((root / name).parent)
            write_atomic(root / "state/latest", f"{name}\n{previous}".encode())
            return partial.replace(root / name)


def latest(root: Path) -> tuple[str, str]:
    """The last message that was begun here, as `day/name`, and the one before it."""
    try:
        last, _, previous = retry_if_shared(lambda: (root / "state/latest").read_text("utf-8", "replace")).partition(
            "\n"
        )
    except FileNotFoundError:
        return "", ""
    return last, previous


def _after(previous: str) -> datetime:
    """Now, unless the clock has stepped back."""
    try:
        last = datetime.fromisoformat(f"{previous[11:26]}.{previous[26:33]}")
        return max(datetime.now(UTC), last + timedelta(microseconds=1))
    except ValueError, TypeError:
        return datetime.now(UTC)


@contextmanager
def _turn(path: Path) -> Iterator[None]:
    """Without filelock, whose import alone would take most of a post's time. Closing the file frees the lock."""
    with open(path, "ab", opener=open_private) as file:
        deadline = time.monotonic() + TURN_WAIT_S
        while not _locked(file.fileno()) and time.monotonic() < deadline:
            time.sleep(0.002)
        yield


def _locked(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError | PermissionError)  # some shared folders have no locks
    return True
