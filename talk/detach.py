"""Starts a process of talk's that outlives the command, so detached that no agent host takes it for a part of that."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def start_detached(
    command: list[str], environment: dict[str, str] | None = None, stdout: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """Returns the process or, except on Windows, the shell that has started it and is about to exit."""

    def start(arguments: list[str], flags: int = 0) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            arguments,
            cwd=Path(__file__).parent.parent,  # so that it is this very talk, and none of the caller's files
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=flags,
        )

    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        # A host ends a command by ending its job object. Windows denies access if that job lets nothing leave it.
        with suppress(PermissionError):
            return start(command, flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        return start(command, flags)
    # A shell detaches it. After a fork of its own, macOS's frameworks, Core Audio among them, must not be used.
    return start(["/bin/sh", "-c", '"$@" &', "sh", *command])
