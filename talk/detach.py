"""Starts a process of talk's that outlives the command, so detached that no agent host takes it for a part of that."""

import subprocess
import sys
from pathlib import Path


def start_detached(
    command: list[str], environment: dict[str, str] | None = None, stdout: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """Returns the process or, except on Windows, the shell that has started it and is about to exit."""
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        flags = 0
        # A shell detaches it. After a fork of its own, macOS's frameworks, Core Audio among them, must not be used.
        command = ["/bin/sh", "-c", '"$@" &', "sh", *command]
    return subprocess.Popen(
        command,
        cwd=Path(__file__).parent.parent,  # so that it is this very talk, and none of the caller's files
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
