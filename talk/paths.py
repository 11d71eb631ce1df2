"""Says where talk keeps things, and how its files are named."""

import os
import re
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from talk.errors import TalkError
from talk.fs import private_folder

LONGEST_NAME = 120  # bytes, which leaves enough of any file system's 255 for a stamp and an ending
STAMP_DIGITS = 23  # of a date and a time, down to nanoseconds
STANDARD_INPUT = Path("-")


def settings_file() -> Path:
    """Returns the file that TALK_CONFIG names, or else the one in the user's configuration folder."""
    import click

    if named := os.environ.get("TALK_CONFIG"):
        return user_path(named)
    return Path(click.get_app_dir("talk", roaming=False), "settings.yaml")


def user_folder(kind: Literal["cache", "data", "state"]) -> Path:
    """Returns talk's own folder of that kind, where the system has it: for state on Linux, ~/.local/state/talk."""
    import platformdirs

    folders = platformdirs.PlatformDirs("talk", appauthor=False)
    return {"cache": folders.user_cache_path, "data": folders.user_data_path, "state": folders.user_state_path}[kind]


def runtime_path() -> Path:
    """Returns the folder where this user's processes find each other.

    It does not depend on TMPDIR or the XDG variables. Agent hosts change or drop those, and `talk mute` in a terminal
    would then miss the agent's microphone.
    """
    if chosen := os.environ.get("TALK_RUNTIME_DIR"):
        return user_path(chosen).absolute()
    if login := login_folder():
        return login / "talk"
    return Path.home() / ".local/state/talk/run"


def login_folder() -> Path | None:
    """Returns the folder that Linux makes for a user who is logged in, which XDG_RUNTIME_DIR usually names."""
    if sys.platform != "linux":
        return None
    folder = Path(f"/run/user/{os.getuid()}")
    return folder if os.access(folder, os.W_OK) else None


def former_runtime_path() -> Path | None:
    """Returns the runtime folder of talk 0.1.0, if it exists and is another one.

    After an upgrade, that version's service may still have the microphone.
    """
    if "TALK_RUNTIME_DIR" in os.environ:  # this talk is kept apart on purpose
        return None
    if login := os.environ.get("XDG_RUNTIME_DIR"):
        folder = Path(login, "talk")
    else:
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
        folder = Path(state, "talk/run")
    return folder if folder != runtime_path() and folder.is_dir() else None


def runtime_folder(*inside: str) -> Path:
    """Makes and returns a folder inside the runtime folder, which must be this user's and is closed to others."""
    root = private_folder(runtime_path())
    if sys.platform != "win32":
        if root.lstat().st_uid != os.getuid():
            raise TalkError(f"{root} belongs to another user", "Remove it, or set TALK_RUNTIME_DIR to your own folder.")
        if root.stat().st_mode & 0o077:
            root.chmod(0o700)
    return private_folder(root.joinpath(*inside))


def file_name(name: str) -> str:
    """Escapes a name to make it one harmless part of a path. Different names stay different."""
    escaped = _escaped(name)
    if len(escaped.encode()) > LONGEST_NAME:
        raise TalkError(f"the name `{name[:30]}…` is too long", "Shorten TALK_AGENT or TALK_SESSION.")
    return escaped


def fitting_name(name: str) -> str:
    """Shortens a name until `file_name` takes it. A name that another program chose cannot be refused."""
    name = name[:LONGEST_NAME]
    while len(_escaped(name).encode()) > LONGEST_NAME:
        name = name[:-1]
    return name


def _escaped(name: str) -> str:
    """Percent-encodes each unsafe character, and a dot or a space at either end."""
    return re.sub(r"[^\w .-]|^[. ]|[. ]$", _percent_encoded, name)


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode(errors="surrogatepass"))


def stamp(when: datetime | None = None) -> str:
    """Writes a time, by default now in UTC, for the start of a file's name."""
    return f"{when or datetime.now(UTC):%Y%m%dT%H%M%S%f}"


def stamp_order(name: str) -> str:
    """Returns a sort key for a name that starts with a time, however that is punctuated and however fine it is."""
    start = re.match(r"\d{4}-?\d\d-?\d\d[T_ -]?\d\d[:-]?\d\d[:-]?\d\d(?:[.,]?\d+|[_-]\d+(?=Z))?", name)
    digits = re.sub(r"\D", "", start[0]) if start else ""
    return digits.ljust(STAMP_DIGITS, "0")


def user_path(text: str) -> Path:
    """Returns a path that the user typed, with `~` expanded."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own raises on an unknown ~name)
