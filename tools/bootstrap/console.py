"""Talking to the user, and running programs. All output goes to stderr, as stdout belongs to the user's words."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

QUESTION_TIMEOUT_S = 30


class SetupError(Exception):
    """Shown as one line: the cause, then the remedy."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}. {remedy}")


class Result(NamedTuple):
    succeeded: bool
    output: str


def say(message: str) -> None:
    print(f"[talk] {message}", file=sys.stderr, flush=True)


def run(*command: str | Path, **variables: str) -> Result:
    """Runs a program and keeps what it prints, in which to find the cause of a failure. A terminal shows it too."""
    lines = []
    with subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        env={**os.environ, **variables},
    ) as process:
        assert process.stdout
        for line in process.stdout:
            lines.append(line)
            if sys.stderr.isatty():
                print(line, end="", file=sys.stderr, flush=True)
    return Result(process.returncode == 0, "".join(lines))


def output_of(*command: str | Path) -> str:
    """Returns what a program prints, or nothing if it is absent or fails."""
    # uv and Windows' `py` would otherwise install a Python that they are only asked about.
    environment = {**os.environ, "UV_PYTHON_DOWNLOADS": "never", "PYTHON_MANAGER_AUTOMATIC_INSTALL": "false"}
    try:
        done = subprocess.run(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=QUESTION_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""
