"""Reads and writes files safely: privately, atomically, and within a limit on their size."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from talk.errors import TalkError

Opener = Callable[[str, int], int]

PRIVATE = 0o600
SHARING_TRIES = 100
SHARING_PAUSE_S = 0.005


def private_folder(path: Path) -> Path:
    """Makes the folder and any missing parents, closed to other users, and returns it."""
    if not path.is_dir():
        if path.parent != path:
            private_folder(path.parent)
        path.mkdir(0o700, exist_ok=True)
    return path


def open_private(path: str | Path, flags: int) -> int:
    """Opens a file so that, if it is new, only its owner can read it. Pass this to `open` as its `opener`."""
    return os.open(path, flags, PRIVATE)


def append(path: Path, text: str | bytes) -> None:
    """Appends to a private file in one write, so that two processes' lines do not mix."""
    content = text.encode(errors="replace") if isinstance(text, str) else text
    with open(path, "ab", opener=open_private) as file:
        file.write(content)


@contextmanager
def temporary_beside(path: Path, mode: int = PRIVATE) -> Iterator[Path]:
    """Makes an empty, hidden file in the same folder, and deletes it afterwards unless it has been renamed."""
    temporary = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.tmp")
    try:
        temporary.touch(mode, exist_ok=False)  # inside the block, as a signal can come the moment that it exists
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path, mode: int = PRIVATE) -> Iterator[Path]:
    """Gives a file to fill, which then replaces `path`. A reader sees the old content or the new, never a part."""
    with temporary_beside(path, mode) as temporary:
        yield temporary
        retry_if_shared(lambda: temporary.replace(path))


def write_atomic(path: Path, content: bytes) -> None:
    """Replaces the file's content in one step, and leaves the file private."""
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def write_durably(path: Path, content: bytes) -> None:
    """Writes the file and waits until the disk has it, so that a rename afterwards survives a power cut."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def read_start(path: Path, count: int, opener: Opener | None = None) -> bytes:
    """Reads at most so many bytes from the start of the file."""
    try:
        with open(path, "rb", opener=opener) as file:
            return file.read(count)
    except OSError as error:
        raise TalkError(f"cannot read {path}: {error.strerror}", "Check the path and its permissions.") from None


def read_limited(path: Path, most_bytes: int, opener: Opener | None = None) -> bytes:
    """Reads the whole file. One that is too large is refused without being read whole."""
    content = read_start(path, most_bytes + 1, opener)
    if len(content) > most_bytes:
        raise TalkError(
            f"{path} is over {_readable_size(most_bytes)}", "Shorten it, or check that it is the right file."
        )
    return content


def decode_text(content: bytes, path: Path) -> str:
    """Decodes UTF-8, and makes any kind of line ending a newline. The path is for the error to name."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in content:  # as there is in UTF-16
            return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    raise TalkError(f"{path} is not UTF-8 text", "Save it as UTF-8.")


def _readable_size(count: int) -> str:
    return f"{count // 1024} kB" if count < 1_000_000 else f"{count // 1_000_000} MB"


def retry_if_shared[T](use: Callable[[], T]) -> T:
    """Calls `use`, and on Windows tries again for a while if permission is refused.

    Windows refuses to replace a file that is being read, and to read one that is being replaced.
    """
    if sys.platform == "win32":
        for _ in range(SHARING_TRIES):
            with suppress(PermissionError):
                return use()
            time.sleep(SHARING_PAUSE_S)
    return use()


def read_text(path: Path, most_bytes: int) -> str:
    """Reads a UTF-8 text file, and refuses one that is too large."""
    return decode_text(read_limited(path, most_bytes), path)


def remove_older_than(paths: Iterable[Path], age_s: float) -> None:
    """Deletes those of the files that have not changed for so long. One that cannot be deleted is passed over."""
    for path in paths:
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > age_s:
                path.unlink()
