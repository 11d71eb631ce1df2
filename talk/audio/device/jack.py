"""Keeps libjack from hanging PortAudio's start on Linux.

Each start opens libjack's Berkeley DB, even with no JACK server. Its locks are in shared files, where one that a killed
process held stays held for good. With no server those files hold nothing of use, and libjack makes them anew.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

SHARED_MEMORY = Path("/dev/shm")


@contextmanager
def without_stale_locks() -> Iterator[None]:
    """A context in which to start PortAudio. It removes the lock files, unless they may be in use."""
    with ExitStack() as stack:
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):  # there is no such folder
                flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
                folder = os.open(SHARED_MEMORY / f"jack_db-{os.getuid()}", flags)
                stack.callback(os.close, folder)
                if os.fstat(folder).st_uid == os.getuid() and not _has_server():
                    # Each talk holds a shared lock on the folder while it starts, and so keeps its files.
                    with suppress(BlockingIOError):
                        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        _remove_lock_files(folder)
                    fcntl.flock(folder, fcntl.LOCK_SH)
        yield


def _has_server() -> bool:
    """Whether there is a socket of JACK 2's server, or of JACK 1's."""
    return any(path.is_socket() for pattern in ("jack_*_0", "jack-*/*/jack_0") for path in SHARED_MEMORY.glob(pattern))


def _remove_lock_files(folder: int) -> None:
    for name in os.listdir(folder):
        if name.startswith("__db."):
            os.unlink(name, dir_fd=folder)
