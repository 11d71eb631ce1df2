"""Starting the service, so detached that no agent host takes it for a part of the command."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

import talk


def launch() -> bool:
    """Returns once it listens, or has found that another is about to. False if it cannot run here."""
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        flags = 0
    try:
        process = subprocess.Popen(
            [sys.executable, "-m", "talk.service"],
            cwd=Path(talk.__file__).parent.parent,  # so that it is this very talk, and none of the caller's files
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=flags,
        )
    except OSError:
        return False
    assert process.stdout
    with process.stdout as report:
        started = bool(report.read(1))
    process.poll()
    return started
