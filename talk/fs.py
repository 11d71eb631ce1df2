"""Reading and writing files safely."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from talk.errors import TalkError

Opener = Callable[[str, int], int]

PRIVATE = 0o600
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
    return os.open(path, flags, PRIVATE)


def append(path: Path, text: str | bytes) -> None:
    """In one write, so that two processes' lines do not mix."""
    with open(path, "ab", opener=open_private) as file:
        file.write(text.encode(errors="replace") if isinstance(text, str) else text)


@contextmanager
def temporary_beside(path: Path, mode: int = PRIVATE) -> Iterator[Path]:
    """A new, empty, hidden file in the same folder. It is deleted afterwards, unless it has been renamed."""
    temporary = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.tmp")
    temporary.touch(mode, exist_ok=False)
    try:
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path, mode: int = PRIVATE) -> Iterator[Path]:
    """A file to fill, which then takes the place of `path`. A reader sees the old content or the new, never a part."""
    with temporary_beside(path, mode) as temporary:
        yield temporary
        retry_if_shared(lambda: temporary.replace(path))


def write_atomic(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def write_durably(path: Path, content: bytes) -> None:
    """Returns only once the disk has it, so that a rename afterwards survives a power cut."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def read_start(path: Path, count: int, opener: Opener | None = None) -> bytes:
    """At most so many bytes of the file."""
    try:
        with open(path, "rb", opener=opener) as file:
            return file.read(count)
    except OSError as error:
        raise TalkError(f"cannot read {path}: {error.strerror}", "Check the path and its permissions.") from None


def read_limited(path: Path, most_bytes: int, opener: Opener | None = None) -> bytes:
    """The file's content. One that is too large is refused without being read whole."""
    content = read_start(path, most_bytes + 1, opener)
    if len(content) > most_bytes:
        raise TalkError(f"{path} is over {_size(most_bytes)}", "Shorten it, or check that it is the right file.")
    return content


def decode_text(content: bytes, path: Path) -> str:
    """A text file's content, with any kind of line ending made a newline."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in content:  # as there is in UTF-16
            return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    raise TalkError(f"{path} is not UTF-8 text", "Save it as UTF-8.")


def _size(count: int) -> str:
    return f"{count // 1024} kB" if count < 1_000_000 else f"{count // 1_000_000} MB"


def retry_if_shared[T](use: Callable[[], T]) -> T:
    """Windows refuses to replace a file that is being read, and to read one that is being replaced."""
    for _ in range(SHARING_TRIES if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return use()
        time.sleep(0.005)
    return use()


def read_text(path: Path, most_bytes: int) -> str:
    return decode_text(read_limited(path, most_bytes), path)
