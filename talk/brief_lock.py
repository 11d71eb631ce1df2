"""A lock between processes, for work of a moment. Importing filelock would take most of a short command's time."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from talk.fs import open_private

RETRY_S = 0.002


@contextmanager
def locked(path: Path, patience_s: float) -> Iterator[bool]:
    """Holds the lock for the length of the block, since closing the file frees it.

    If another holder has stalled, the block runs without the lock after `patience_s`. Yields whether it is held.
    """
    with open(path, "ab", opener=open_private) as file:
        deadline = time.monotonic() + patience_s
        while not (is_held := _try_lock(file.fileno())) and time.monotonic() < deadline:
            time.sleep(RETRY_S)
        yield is_held


def _try_lock(descriptor: int) -> bool:
    """Tries once to take the lock. Returns False only if another process holds it."""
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
