"""Stop, pause and mute from another terminal. They are files, which reach the service and any other process alike."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from talk.errors import TalkError
from talk.fs import private_folder, write_atomic
from talk.paths import former_runtime_path, runtime_folder, runtime_path

Control = Literal["stop", "pause", "resume", "mute", "unmute", "toggle"]
EVENTS: tuple[Control, ...] = ("stop", "pause", "resume")


def give(control: Control, by: str = "") -> None:
    """`by` is the conversation of the agent that gave it, if one did."""
    if control == "toggle":
        control = "unmute" if is_muted() else "mute"
    if former := former_runtime_path():
        with suppress(OSError):
            _record(former / "controls", control, by)
    try:
        _record(runtime_folder("controls"), control, by)
    except OSError as error:
        remedy = "Set TALK_RUNTIME_DIR to a folder that you can write to; in a sandbox, run `talk install --allow`."
        raise TalkError(f"cannot write to {runtime_path()}: {error.strerror}", remedy) from None


def _record(folder: Path, control: Control, by: str) -> None:
    if control in EVENTS:
        _write(folder / control, by)
    elif control == "mute":
        (folder / "muted").touch()
    else:
        (folder / "muted").unlink(missing_ok=True)


def keep_muted() -> None:
    """For a process that is muted: if the whole folder has been deleted, nobody asked for the microphone."""
    if not (runtime_path() / "controls").is_dir():
        with suppress(TalkError):
            give("mute")


def is_muted() -> bool:
    return (runtime_path() / "controls/muted").exists()


class ControlWatcher:
    def __init__(self, events: Iterable[Control] = EVENTS) -> None:
        self._folder = runtime_path() / "controls"
        with suppress(OSError):  # now, since a disk that has filled has no room for a folder
            private_folder(self._folder)
        self._seen = self._given_at(events)

    def news(self) -> list[Control]:
        """The events since this was made or last asked, in order."""
        before, self._seen = self._seen, self._given_at(self._seen)
        changed = [event for event, at in self._seen.items() if at and at != before[event]]
        return sorted(changed, key=self._seen.__getitem__)

    def _given_at(self, events: Iterable[Control]) -> dict[Control, float]:
        return {event: _read(self._folder / event)[0] for event in events}


class LastStop(NamedTuple):
    at: float
    by: str  # the conversation of the agent that gave it, if one did


def last_stop() -> LastStop:
    return LastStop(*_read(runtime_path() / "controls/stop"))


def _write(path: Path, by: str) -> None:
    try:
        write_atomic(path, f"{time.time()} {by}".encode(errors="replace"))
    except OSError:  # a full disk still takes an empty file, whose own time then tells
        write_atomic(path, b"")


def _read(path: Path) -> tuple[float, str]:
    try:
        at, _, by = path.read_text("utf-8").partition(" ")
        return float(at or path.stat().st_mtime), by
    except OSError, ValueError:
        return 0.0, ""
