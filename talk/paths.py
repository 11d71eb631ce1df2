"""Where talk keeps things, and how its files are named."""

import os
import re
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from talk.errors import TalkError
from talk.fs import private_folder

LONGEST_NAME = 120  # bytes, which leaves room for a stamp and an ending in any file system's 255


def settings_file() -> Path:
    import click

    if named := os.environ.get("TALK_CONFIG"):
        return user_path(named)
    return Path(click.get_app_dir("talk", roaming=False), "settings.yaml")


def user_folder(kind: Literal["cache", "data", "state"]) -> Path:
    """talk's own folder of that kind, where the system has it: for state on Linux, ~/.local/state/talk."""
    import platformdirs

    folders = platformdirs.PlatformDirs("talk", appauthor=False)
    return {"cache": folders.user_cache_path, "data": folders.user_data_path, "state": folders.user_state_path}[kind]


def runtime_path() -> Path:
    """Where this user's processes find each other.

    It does not depend on TMPDIR or the XDG variables. Agent hosts change or drop those, and `talk mute` in a terminal
    would then miss the agent's microphone.
    """
    if chosen := os.environ.get("TALK_RUNTIME_DIR"):
        return user_path(chosen).absolute()
    if login := login_folder():
        return login / "talk"
    return Path.home() / ".local/state/talk/run"


def login_folder() -> Path | None:
    """The folder that Linux makes for a user who is logged in, and that XDG_RUNTIME_DIR usually names."""
    if sys.platform != "linux":
        return None
    folder = Path(f"/run/user/{os.getuid()}")
    return folder if os.access(folder, os.W_OK) else None


def former_runtime_path() -> Path | None:
    """Where a service of talk 0.1.0 is, if that is elsewhere. It may still have the microphone after an upgrade."""
    if session := os.environ.get("XDG_RUNTIME_DIR"):
        folder = Path(session, "talk")
    else:
        folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "talk/run")
    is_apart = "TALK_RUNTIME_DIR" in os.environ  # on purpose
    return folder if not is_apart and folder != runtime_path() and folder.is_dir() else None


def runtime_folder(*inside: str) -> Path:
    root = private_folder(runtime_path())
    if sys.platform != "win32":
        if root.lstat().st_uid != os.getuid():
            raise TalkError(f"{root} belongs to another user", "Remove it, or set TALK_RUNTIME_DIR to your own folder.")
        if root.stat().st_mode & 0o077:
            root.chmod(0o700)
    return private_folder(root.joinpath(*inside))


def file_name(name: str) -> str:
    """The name as one harmless part of a path. Different names stay different."""
    escaped = _escaped(name)
    if len(escaped.encode()) > LONGEST_NAME:
        raise TalkError(f"the name `{name[:30]}…` is too long", "Shorten TALK_AGENT or TALK_SESSION.")
    return escaped


def fitting_name(name: str) -> str:
    """As much of the name as `file_name` takes. For names that other programs chose, which cannot be refused."""
    name = name[:LONGEST_NAME]
    while len(_escaped(name).encode()) > LONGEST_NAME:
        name = name[:-1]
    return name


def _escaped(name: str) -> str:
    return re.sub(
        r"[^\w .-]|^[. ]|[. ]$",
        lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode(errors="surrogatepass")),
        name,
    )


def stamp(when: datetime | None = None) -> str:
    return f"{when or datetime.now(UTC):%Y%m%dT%H%M%S%f}"


def stamp_order(name: str) -> str:
    """For sorting names that start with a stamp, however another program punctuates it and however fine it is."""
    start = re.match(r"\d{4}-?\d\d-?\d\d[T_ -]?\d\d[:-]?\d\d[:-]?\d\d(?:[.,]?\d+|[_-]\d+(?=Z))?", name)
    return re.sub(r"\D", "", start[0] if start else "").ljust(23, "0")


def user_path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own raises on an unknown ~name)
