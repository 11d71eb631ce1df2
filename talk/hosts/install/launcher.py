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

EXECUTABLE = 0o755
VERSION_TIMEOUT_S = 20
PLAIN_NAME = re.compile(r"[\w.:+-]*")
EXPANDED_IN_DOUBLE_QUOTES = re.compile(r'([$`\\"“”„]+)')


def launcher() -> Path:
    """Returns the path of our `talk` command. It is found by its second name, which BSD's talk does not have."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = os.pathsep.join(sysconfig.get_path("scripts", scheme) for scheme in schemes)
    found = shutil.which("talk-voice", path=folders) or shutil.which("talk-voice")
    if found:
        return Path(found).absolute().with_stem("talk")
    raise TalkError("this Python has no `talk` command", "Run ./setup.sh, or install talk with pip or pipx.")


def hook_command(host: str) -> str:
    """Returns the command line that the host's hooks run, in a form that sh, PowerShell and cmd all read alike.

    PowerShell takes a line that begins with a quote for a string, so only the path's odd folders are quoted.
    """
    path = launcher().as_posix()  # Git Bash would eat backslashes
    return f"{'/'.join(map(_quoted, path.split('/')))} hook {host}"


def _quoted(name: str) -> str:
    """Uses double quotes, the only ones that cmd knows, except round what a shell would still expand in them."""
    if PLAIN_NAME.fullmatch(name):
        return name
    pieces = filter(None, EXPANDED_IN_DOUBLE_QUOTES.split(name))
    return "".join(f"'{piece}'" if EXPANDED_IN_DOUBLE_QUOTES.match(piece) else f'"{piece}"' for piece in pieces)


def bin_folder() -> Path:
    return Path.home() / ".local/bin"


def files() -> list[OwnFile]:
    """Returns the command's two launchers, as files for ~/.local/bin.

    They are copies, as Windows has no links for ordinary users. A launcher names its own Python, so it runs anywhere.
    """
    ours = launcher()
    originals = (ours, ours.with_stem("talk-voice"))
    return [OwnFile(bin_folder() / path.name, path.read_bytes(), mode=EXECUTABLE) for path in originals]


def on_path() -> str | None:
    """Returns our `talk` as PATH finds it, or None if PATH has none. Raises if another program comes first."""
    found = shutil.which("talk")
    if found is None or _is_ours(found, "--version"):
        return found
    raise TalkError(
        f"`talk` on PATH is {found}, which is not this talk or no longer starts (BSD has a chat program of that name)",
        f"Agents would run it instead. {path_advice()}",
    )


def check_login_shell() -> None:
    """Raises if a login shell does not find our `talk`: a profile can drop or reorder what is on PATH."""
    shell = os.environ.get("SHELL")
    if shell and sys.platform != "win32" and not _is_ours(shell, "-lc", "talk --version"):
        raise TalkError("it runs commands in a login shell, where `talk` is missing or another program", path_advice())


def path_advice() -> str:
    """Tells the user how to put our `talk` first on PATH."""
    copy = shutil.which("talk", path=bin_folder())
    folder = bin_folder() if copy and _is_ours(copy, "--version") else launcher().parent
    is_virtual_environment = (folder.parent / "pyvenv.cfg").exists()
    if is_virtual_environment and copy is None:  # its python and pip should not come along
        return f"Run `talk install --command`, and have {bin_folder()} first on PATH."
    if sys.platform == "win32":
        return f"Put {folder} first in Path, under Settings, Environment Variables, and open a new terminal."
    line = f'export PATH={shlex.quote(str(folder))}:"$PATH"'
    return f"Add `{line}` to your login profile (such as ~/.profile or ~/.zprofile), and log in again."


def _is_ours(*command: str) -> bool:
    """Runs the command, and tells whether it prints the version line of our `talk`."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=VERSION_TIMEOUT_S)
    except OSError, subprocess.TimeoutExpired:
        return False
    return re.search(rb"(?m)^talk \d", done.stdout) is not None
