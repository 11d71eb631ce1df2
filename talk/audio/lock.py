"""The audio lock: one process speaks at a time, the others queue, and none takes another's speech for the user's.

The system frees the lock of a process that is killed, but not of one that has stalled, and it keeps no queue. So each
process also keeps markers, which are empty files named for what it is doing, and touches them for as long as it does.
"""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock, Timeout

from talk.errors import TalkError
from talk.paths import file_name, runtime_folder, runtime_path

TOUCH_EVERY_S = 0.25
STALE_S = 3.0  # a marker that has gone untouched for so long is that of a process that has stalled or died
FORGOTTEN_S = 86_400

Activity = Literal["waiting", "speaking", "paused", "hearing"]
Side = Literal["output", "input"]  # a process has at most one marker for each


class Marker(NamedTuple):
    """What another process's marker file says."""

    ticket: str  # when it began to wait, which gives its place in the queue
    pid: str
    activity: str
    name: str
    is_fresh: bool

    @property
    def holds_lock(self) -> bool:
        return self.activity in ("speaking", "paused")

    def __str__(self) -> str:
        return "the user" if self.activity == "hearing" else f"{self.name} (process {self.pid})"


class AudioLock:
    """One process's view of the lock and its queue. Call `look` many times a second."""

    def __init__(self, path: str = "", disabled: bool = False) -> None:
        self.held = False
        self._path = Path(path) if path else runtime_path() / "audio.lock"
        self._user_chose_path = bool(path)
        self._disabled = disabled
        self._lock = FileLock(self._path, blocking=False, mode=0o600, thread_local=False)
        self._folder: Path | None = None
        with suppress(OSError):  # with nowhere to write, speaking at all matters more than taking turns
            self._folder = runtime_folder(f"signs-{zlib.crc32(bytes(self._path)):08x}")
        self._ours: dict[Side, Path] = {}
        self._others: list[Marker] = []
        self._ticket = ""
        self._touched_at = time.time()

    @property
    def another_speaks(self) -> bool:
        return any(marker.is_fresh and marker.activity == "speaking" for marker in self._others)

    def look(self) -> None:
        """Keeps our markers fresh, and reads those of the other processes."""
        # The wall clock dates the markers. Unlike the monotonic clock, it runs on while the machine sleeps.
        untouched_s = abs(time.time() - self._touched_at)
        if untouched_s > STALE_S - 2 * TOUCH_EVERY_S:  # the others may have taken us for stalled, and gone ahead
            self.release()
        if untouched_s > TOUCH_EVERY_S:
            self._touched_at = time.time()
            for path in self._ours.values():
                with suppress(OSError):
                    path.touch()
        self._others = self._read_markers()

    def claim(self, name: str, paused: bool = False) -> str | None:
        """Takes the lock, or a place in the queue. Returns whom we are waiting for, or None once the lock is ours."""
        if not self._ticket:
            self._ticket = f"{time.time_ns():020}"
        activity: Activity = "paused" if paused else "speaking"
        if self.held or self._disabled:
            self._set_marker("output", activity, name)
        elif obstacle := self._take(activity, name):
            return obstacle
        self.held = True
        return None

    def release(self) -> None:
        """Gives up the lock, or our place in the queue."""
        self._remove_marker("output")
        self._lock.release(force=True)
        self.held = False
        self._ticket = ""

    def hear(self, user_is_talking: bool) -> None:
        """Tells the other processes whether the user is talking. They wait for the user as they would for a speaker."""
        if user_is_talking:
            self._set_marker("input", "hearing", "")
        else:
            self._remove_marker("input")

    def _take(self, activity: Activity, name: str) -> str | None:
        """Joins the queue, and takes the lock if it is our turn. Returns whom we are waiting for, if anyone."""
        self._set_marker("output", "waiting", name)
        if ahead := self._first_ahead():
            return ahead
        if not self._try_lock():
            return "another program"
        # Passing a stalled holder takes no system lock, so two processes may get here at once. Each shows its marker
        # before it looks again: at least one sees the other and steps back, and then their tickets decide.
        self._set_marker("output", activity, name)
        self._others = self._read_markers()
        for marker in self._others:
            if marker.is_fresh and marker.holds_lock:
                self._set_marker("output", "waiting", name)
                self._lock.release(force=True)
                return str(marker)
        return None

    def _first_ahead(self) -> str | None:
        """Names someone whose turn comes before ours, if anyone's does: the holder of the lock by preference."""
        self._others = self._read_markers()
        fresh = [marker for marker in self._others if marker.is_fresh]
        ahead = [marker for marker in fresh if marker.activity != "waiting" or marker.ticket < self._ticket]
        if not ahead:
            return None
        return str(max(ahead, key=lambda marker: marker.holds_lock))

    def _try_lock(self) -> bool:
        """Tries for the system's lock, and returns whether we may speak. We may if its holder has stalled."""
        try:
            self._lock.acquire()
        except Timeout:
            return any(marker.holds_lock and not marker.is_fresh for marker in self._others)
        except OSError as error:
            if self._user_chose_path:
                raise TalkError(f"cannot lock {self._path}: {error.strerror}", "Check TALK_AUDIO_LOCK.") from None
        return True

    def _set_marker(self, side: Side, activity: Activity, name: str) -> None:
        if not self._folder:
            return
        ticket = self._ticket if side == "output" else ""
        path = self._folder / f"{ticket}~{os.getpid()}~{activity}~{file_name(name)}"
        if path == self._ours.get(side):
            return
        with suppress(OSError):
            path.touch()  # before the old one goes, so that there is never none
        self._remove_marker(side)
        self._ours[side] = path

    def _remove_marker(self, side: Side) -> None:
        if path := self._ours.pop(side, None):
            with suppress(OSError):
                path.unlink()

    def _read_markers(self) -> list[Marker]:
        """Returns the markers of the other processes, and deletes the files of those that have been killed."""
        if not self._folder:
            return []
        markers = []
        for path in self._folder.glob("*~*~*~*"):
            if path in self._ours.values():
                continue
            with suppress(OSError):
                ticket, pid, activity, name = path.name.split("~", 3)
                age_s = _age_s(path)
                marker = Marker(ticket, pid, activity, name, is_fresh=age_s < STALE_S)
                markers.append(marker)
                # A stale marker is a killed process's, unless that process may still have the lock.
                may_have_lock = marker.holds_lock and not self._lock.is_locked
                if age_s > (FORGOTTEN_S if may_have_lock else STALE_S):
                    path.unlink()
        return markers


def _age_s(marker_path: Path) -> float:
    try:
        return abs(time.time() - marker_path.stat().st_mtime)
    except FileNotFoundError:  # it was listed a moment ago, so its process has just exchanged it for another
        return 0.0
