"""What setup.sh and setup.ps1 do: install what is missing, then run talk or its checks.

This and `bootstrap/` start under whichever Python the user has, so they keep to 3.8 and its standard library.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys

from bootstrap import environment
from bootstrap.console import SetupError, say
from bootstrap.project import ROOT, VENV, python_of
from bootstrap.system_packages import install_system_packages

PYTHON = python_of(VENV)
URGENT = (["mute"], ["stop"])  # these must not wait for an update, or for the network


def run_checks(arguments: list[str]) -> int:
    """Three tests at a time, since many only wait on real-time sound."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Huge pages, as many systems give unasked. A fifth of the time of loading and running a model is page faults.
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
    for together in (
        [["ruff", "check"], ["ruff", "format", "--check"]],
        [["mypy", "--platform", each, "--cache-dir", f".mypy_cache/{each}"] for each in ("linux", "darwin", "win32")],
        [["pytest", "-n", "3", "--dist", "worksteal", *arguments]],
    ):
        running = [subprocess.Popen([str(PYTHON), "-m", *check], cwd=ROOT) for check in together]
        if failed := [status for each in running if (status := each.wait())]:
            return failed[0]
    return 0


def run_talk(arguments: list[str]) -> int:
    command = [str(PYTHON), "-P", "-m", "talk", *arguments]  # -P: a `talk` in the working folder is not ours
    if sys.platform != "win32":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches talk too, and is its to handle
    return subprocess.run(command).returncode


def main(arguments: list[str]) -> int:
    if arguments[:1] in URGENT and environment.can_run_talk():
        return run_talk(arguments)
    testing = arguments[:1] == ["test"]
    environment.bring_up_to_date(testing)
    install_system_packages(testing)
    if testing:
        return run_checks(arguments[1:])
    if arguments[:1] in ([], ["install"]):  # from a checkout, nothing else puts the command on PATH
        arguments = ["install", "--command", *arguments[1:]]
    return run_talk(arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except SetupError as error:
        say(f"error: {error}")
    except OSError as error:
        remedy = "Check that the disk has room and that the folder is writable."
        say(f"error: cannot use {error.filename or ROOT}: {error.strerror}. {remedy}")
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(1)
