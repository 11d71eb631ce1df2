"""Reads and atomically writes the files of other programs."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from talk.errors import TalkError
from talk.fs import PRIVATE, replacing, write_durably

READABLE_BY_ALL = 0o644


@contextmanager
def _explained(verb: str, path: Path) -> Iterator[None]:
    """Turns an OSError into an error for the user, which names the file."""
    try:
        yield
    except OSError as error:
        raise TalkError(
            f"cannot {verb} {path}: {error.strerror}", "Check the path and its permissions, and run this again."
        ) from None


def read(path: Path) -> bytes | None:
    """Returns the file's content, or None if there is no such file."""
    with _explained("read", path):
        try:
            return path.read_bytes()
        except FileNotFoundError:
            return None


def check_writable(path: Path) -> None:
    """Raises if the file is read-only, or the folder in which it would be made or replaced is."""
    target = Path(os.path.realpath(path))
    nearest_folder = next((folder for folder in target.parents if folder.exists()), target)
    for place in (target, nearest_folder):
        if place.exists() and not os.access(place, os.W_OK):
            raise TalkError(f"{place} is read-only", "It was left untouched. Make it writable, and run this again.")


def write(path: Path, data: bytes | None, mode: int = READABLE_BY_ALL) -> None:
    """Replaces the file's content, or deletes the file if `data` is None.

    A link stays a link, as the file behind it is the one replaced. That file keeps its mode: `mode` is for a new one.
    """
    target = Path(os.path.realpath(path))
    check_writable(path)  # a rename would get past a read-only file
    with _explained("write", path):
        if data is None:
            target.unlink(missing_ok=True)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target, PRIVATE if target.exists() else mode) as temporary:
            write_durably(temporary, data)
            if target.exists():
                shutil.copymode(target, temporary)


def missing_folders(path: Path) -> list[Path]:
    """Returns the folders that writing the file would create."""
    return [folder for folder in path.parents if not os.path.lexists(folder)]
