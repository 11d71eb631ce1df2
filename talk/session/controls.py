"""Carries stop, pause, mute and sleep from one process to another. They are files, which reach every process alike."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from talk.errors import TalkError
from talk.fs import private_folder, write_atomic
from talk.paths import former_runtime_path, runtime_folder, runtime_path

Control = Literal["stop", "pause", "resume", "mute", "unmute", "toggle", "scratch", "sleep", "wake"]
# Each of these has a file that says when it was last given. To be muted or asleep, a file is there or not.
EVENTS: tuple[Control, ...] = ("stop", "pause", "resume", "scratch")


class LastGiven(NamedTuple):
    """When a control was last given, and by whom."""

    at: float  # 0 if it never was
    by: str  # the conversation of the agent that gave it, if one did


def give(control: Control, by: str = "") -> None:
    """Gives a control to this user's processes. `by` is the conversation of the agent that gave it, if one did."""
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
    if control == "mute":
        (folder / "muted").touch()
        (folder / "unmuted").unlink(missing_ok=True)
    if control == "unmute":
        (folder / "unmuted").touch()  # tells `keep_muted` that this is no accident
        (folder / "muted").unlink(missing_ok=True)
    if control == "sleep":
        _write(folder / "asleep", by)
    if control in ("wake", "unmute"):
        (folder / "asleep").unlink(missing_ok=True)


def keep_muted() -> None:
    """Mutes again if the file `muted` was deleted by anything but an unmute, since nobody asked for the microphone.

    An unmute leaves the file `unmuted`. Only a process that is muted calls this.
    """
    if not (is_muted() or (runtime_path() / "controls/unmuted").exists()):
        with suppress(TalkError):
            give("mute")


def is_muted() -> bool:
    return (runtime_path() / "controls/muted").exists()


def asleep_since() -> float | None:
    """Returns when talk was put to sleep, unless it has been woken since."""
    return _read(runtime_path() / "controls/asleep").at or None


class ControlWatcher:
    """Notices each of the `EVENTS` that is given after it was made."""

    def __init__(self, events: Iterable[Control] = EVENTS) -> None:
        self._folder = runtime_path() / "controls"
        with suppress(OSError):  # now, since a disk that has filled has no space for a folder
            private_folder(self._folder)
        self._seen = self._given_at(events)

    def news(self) -> list[Control]:
        """Returns the events since the last call, oldest first."""
        before = self._seen
        self._seen = self._given_at(before.keys())
        changed = [event for event, at in self._seen.items() if at and at != before[event]]
        return sorted(changed, key=lambda event: self._seen[event])

    def _given_at(self, events: Iterable[Control]) -> dict[Control, float]:
        return {event: _read(self._folder / event).at for event in events}


def last_stop() -> LastGiven:
    """Returns the latest `talk stop`.

    One that lies in the future was given before the clock was set back, and must not end every later command.
    """
    stop = _read(runtime_path() / "controls/stop")
    return stop if stop.at <= time.time() else LastGiven(0.0, "")


def _write(path: Path, by: str) -> None:
    """Records in an event's file that it is given now, and by whom."""
    try:
        write_atomic(path, f"{time.time()} {by}".encode(errors="replace"))
    except OSError:  # a full disk still takes an empty file, whose own time then tells
        write_atomic(path, b"")


def _read(path: Path) -> LastGiven:
    try:
        at, _, by = path.read_text("utf-8").partition(" ")
        return LastGiven(float(at or path.stat().st_mtime), by)
    except OSError, ValueError:
        return LastGiven(0.0, "")
