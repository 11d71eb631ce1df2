"""The `talk` command itself: where ours is, putting it on PATH, and what PATH really finds."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from talk.errors import TalkError
from talk.hosts.install.changes import OwnFile


def launcher() -> Path:
    """Found by its second name, which BSD's talk does not have."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = os.pathsep.join(sysconfig.get_path("scripts", scheme) for scheme in schemes)
    if found := shutil.which("talk-voice", path=folders) or shutil.which("talk-voice"):
        return Path(found).absolute().with_stem("talk")
    raise TalkError("this Python has no `talk` command", "Run ./setup.sh, or install talk with pip or pipx.")


def hook_command(host: str) -> str:
    words = [launcher().as_posix(), "hook", host]  # Git Bash would eat backslashes
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def bin_folder() -> Path:
    return Path.home() / ".local/bin"


def files() -> list[OwnFile]:
    """Copies, as Windows has no links for ordinary users. A launcher names its own Python, so it runs anywhere."""
    ours = launcher()
    return [
        OwnFile(bin_folder() / each.name, each.read_bytes(), mode=0o755)
        for each in (ours, ours.with_stem("talk-voice"))
    ]


def on_path() -> str | None:
    """Our `talk` as PATH finds it. Raises if another program comes first."""
    found = shutil.which("talk")
    if found is None or _is_ours(found, "--version"):
        return found
    raise TalkError(
        f"`talk` on PATH is {found}, which is not this talk or no longer starts (BSD has a chat program of that name)",
        f"Agents would run it instead. {path_advice()}",
    )


def login_shell_problem() -> str | None:
    """A profile can drop or reorder what this terminal has on PATH."""
    shell = os.environ.get("SHELL")
    if not shell or sys.platform == "win32" or _is_ours(shell, "-lc", "talk --version"):
        return None
    return f"it runs commands in a login shell, where `talk` is missing or another program. {path_advice()}"


def path_advice() -> str:
    copy = shutil.which("talk", path=bin_folder())
    folder = bin_folder() if copy and _is_ours(copy, "--version") else launcher().parent
    if (folder.parent / "pyvenv.cfg").exists() and copy is None:  # its python and pip should not come along
        return f"Run `talk install --command`, and have {bin_folder()} first on PATH."
    if sys.platform == "win32":
        return f"Put {folder} first in Path, under Settings, Environment Variables, and open a new terminal."
    line = f'export PATH={shlex.quote(str(folder))}:"$PATH"'
    return f"Add `{line}` to your login profile (such as ~/.profile or ~/.zprofile), and log in again."


def _is_ours(*command: str) -> bool:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except OSError, subprocess.TimeoutExpired:
        return False
    return re.search(rb"(?m)^talk \d", done.stdout) is not None
