"""Replacing a service of talk 0.1.0, which is still running after an upgrade and cannot hand its agents over."""

import time
from contextlib import suppress
from pathlib import Path

from talk.paths import runtime_folder, runtime_path
from talk.service.build import Build
from talk.service.reach import service_status, stop_service_in
from talk.session import controls


def stop_first_release(folder: Path, patience_s: float) -> list[str]:
    """Stops such a service in that runtime folder, between turns if it can. Returns the agents that it listened for."""
    deadline = time.monotonic() + patience_s
    while True:
        status = service_status(folder=folder)
        if not status or Build.parse(status.build).installation:
            return []
        is_in_turn = bool(status.speaking) or _user_talks(folder)
        if not is_in_turn or time.monotonic() >= deadline:
            break
        time.sleep(0.1)
    stop_service_in(folder)
    if folder != runtime_path():
        _move_state(folder)
    return status.listening


def _user_talks(folder: Path) -> bool:
    return any(folder.glob("signs-*/*~hearing~*"))


def _move_state(folder: Path) -> None:
    """The turns that it kept and the mute must not be left behind in a folder that is no longer used."""
    with suppress(OSError):
        if (folder / "controls/muted").exists():
            controls.give("mute")
        for path in (folder / "agents").iterdir():
            path.move_into(runtime_folder("agents"))
