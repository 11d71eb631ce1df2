"""Reading a repository that may be hostile, outside any sandbox."""

import os
import stat
from pathlib import Path

MOST_BYTES = 256 * 1024


def read_plain(path: Path) -> bytes:
    """The start of a plain file. Empty for anything else: a pipe or device would hang, and a link may lead anywhere."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return b""
        # The flags cover a file that is swapped after that check.
        flags = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)
        with open(path, "rb", opener=lambda name, mode: os.open(name, mode | flags)) as file:
            return file.read(MOST_BYTES) or b""
    except OSError, ValueError:
        return b""


def read_lines(path: Path) -> list[str]:
    """For files that are not talk's, where a stray byte is no reason to stop listening."""
    return read_plain(path).decode("utf-8-sig", "replace").splitlines()
