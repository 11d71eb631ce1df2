"""Reading and writing files safely."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

SHARING_TRIES = 100


def private_folder(path: Path) -> Path:
    """Makes it, and any missing parents, closed to others."""
    if not path.is_dir():
        if path.parent != path:
            private_folder(path.parent)
        path.mkdir(0o700, exist_ok=True)
    return path


def open_private(path: str | Path, flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(path, flags, 0o600)


def append(path: Path, text: str | bytes) -> None:
    """In one write, so that two processes' lines do not mix."""
    with open(path, "ab", opener=open_private) as file:
        file.write(text.encode(errors="replace") if isinstance(text, str) else text)


def write_atomic(path: Path, content: bytes) -> None:
    """A reader sees the old content or the new, and never a part."""
    partial = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(partial, "wb", opener=open_private) as file:
            file.write(content)
        retry_if_shared(lambda: partial.replace(path))
    finally:
        partial.unlink(missing_ok=True)


def retry_if_shared[T](use: Callable[[], T]) -> T:
    """Windows refuses to replace a file that is being read, and to read one that is being replaced."""
    for _ in range(SHARING_TRIES if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return use()
        time.sleep(0.005)
    return use()
