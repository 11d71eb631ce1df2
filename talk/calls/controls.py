"""Stop, pause and mute from another terminal. They are files, which reach the service and any other process alike."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from talk.errors import TalkError
from talk.private import runtime_folder, runtime_path, write_whole

Control = Literal["stop", "pause", "resume", "mute", "unmute", "toggle"]
EVENTS: tuple[Control, ...] = ("stop", "pause", "resume")


def give(control: Control, by: str = "") -> None:
    """`by` is the conversation of the agent that gave it, if one did."""
    try:
        folder = runtime_folder("controls")
        if control in EVENTS:
            write_whole(folder / control, f"{time.time()} {by}".encode(errors="replace"))
        elif control == "mute" or (control == "toggle" and not is_muted()):
            (folder / "muted").touch()
        else:
            (folder / "muted").unlink(missing_ok=True)
    except OSError as error:
        remedy = "Set XDG_RUNTIME_DIR to a folder that you can write to; in a sandbox, run `talk install --allow`."
        raise TalkError(f"cannot write to {runtime_path()}: {error.strerror}", remedy) from None


def is_muted() -> bool:
    return Controls([]).muted()


class Controls:
    def __init__(self, events: Sequence[Control] = EVENTS) -> None:
        self._folder = runtime_path() / "controls"
        self._seen = {event: self.given_at(event) for event in events}

    def muted(self) -> bool:
        return (self._folder / "muted").exists()

    def given_at(self, event: Control) -> float:
        return _read(self._folder / event)[0]

    def news(self) -> list[Control]:
        """The events since this was made or last asked, in order."""
        before, self._seen = self._seen, {event: self.given_at(event) for event in self._seen}
        changed = [event for event, at in self._seen.items() if at and at != before[event]]
        return sorted(changed, key=self._seen.__getitem__)


def last_stop() -> tuple[float, str]:
    """When, and by whom."""
    return _read(runtime_path() / "controls/stop")


def _read(path: Path) -> tuple[float, str]:
    try:
        at, _, by = path.read_text("utf-8").partition(" ")
        return float(at), by
    except (OSError, ValueError):
        return 0.0, ""
