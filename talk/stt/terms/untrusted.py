"""Reads the files of a repository that may be hostile, outside any sandbox."""

import os
import stat
from pathlib import Path

from talk.errors import TalkError
from talk.fs import read_start

MOST_BYTES = 256 * 1024


def open_plain(path: str, flags: int) -> int:
    """Opens a file, as an `opener` for `open`, and refuses all but a plain one.

    A pipe or device would hang, and a link may lead anywhere.
    """
    if not stat.S_ISREG(os.lstat(path).st_mode):
        raise OSError(0, "it is not a plain file")
    # The flags cover a file that is swapped after that check.
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0))


def read_plain(path: Path) -> bytes:
    """Returns the start of a plain file, and nothing of any other."""
    try:
        return read_start(path, MOST_BYTES, open_plain)
    except TalkError, ValueError:
        return b""


def read_lines(path: Path) -> list[str]:
    """Returns the lines of `read_plain`. In a file that is not talk's, a stray byte is no reason to stop listening."""
    return read_plain(path).decode("utf-8-sig", "replace").splitlines()
