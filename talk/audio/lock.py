"""The audio lock: one process speaks at a time, the others queue, and none takes another's speech for the user's.

The system frees the lock of a process that is killed, but not of one that has stalled, and it keeps no queue. So each
process also puts up signs, which are empty files named for what it is doing, and touches them for as long as it does.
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

TOUCH_EVERY_S, STALE_S = 0.25, 3.0
FORGOTTEN_S = 86_400

Doing = Literal["waiting", "speaking", "paused", "hearing"]


class Sign(NamedTuple):
    ticket: str
    pid: str
    doing: str
    name: str
    fresh: bool

    @property
    def holds(self) -> bool:
        return self.doing in ("speaking", "paused")

    def __str__(self) -> str:
        return "the user" if self.doing == "hearing" else f"{self.name} (process {self.pid})"


class AudioLock:
    """Call `look` many times a second."""

    def __init__(self, path: str = "", disabled: bool = False) -> None:
        self._path, self._disabled = Path(path) if path else runtime_path() / "audio.lock", disabled
        self._is_chosen = bool(path)
        self._lock = FileLock(self._path, blocking=False, mode=0o600, thread_local=False)
        self._folder: Path | None = None
        with suppress(OSError):  # with nowhere to write, speaking at all matters more than taking turns
            self._folder = runtime_folder(f"signs-{zlib.crc32(bytes(self._path)):08x}")
        self._signs: dict[str, Path] = {}  # ours: one for the voice and one for the ear
        self._others: list[Sign] = []
        self._ticket = ""
        self._touched_at = time.monotonic()
        self.held = False

    @property
    def another_speaks(self) -> bool:
        return any(sign.fresh and sign.doing == "speaking" for sign in self._others)

    def look(self) -> None:
        away = time.monotonic() - self._touched_at
        if away > STALE_S - 2 * TOUCH_EVERY_S:  # the others may have taken us for stalled, and gone ahead
            self.release()
        if away > TOUCH_EVERY_S:
            self._touched_at = time.monotonic()
            for sign in self._signs.values():
                with suppress(OSError):
                    sign.touch()
        self._others = self._read_signs()

    def claim(self, name: str, paused: bool = False) -> str | None:
        """None once the lock is ours; until then, whom we are waiting for."""
        self._ticket = self._ticket or f"{time.time_ns():020}"
        if not (self.held or self._disabled):
            self._put_up("voice", "waiting", name)
            if ahead := self._ahead():
                return ahead
        self.held = True
        self._put_up("voice", "paused" if paused else "speaking", name)
        return None

    def release(self) -> None:
        self._take_down("voice")
        self._lock.release(force=True)
        self.held, self._ticket = False, ""

    def hear(self, user_is_talking: bool) -> None:
        """Other processes wait for the user as they would for a speaker."""
        if user_is_talking:
            self._put_up("ear", "hearing", "")
        else:
            self._take_down("ear")

    def _ahead(self) -> str | None:
        self._others = self._read_signs()
        fresh = [sign for sign in self._others if sign.fresh]
        ahead = [sign for sign in fresh if sign.doing != "waiting" or sign.ticket < self._ticket]
        if ahead:
            return str(max(ahead, key=lambda sign: sign.holds))
        try:
            self._lock.acquire()
        except Timeout:
            if not any(sign.holds and not sign.fresh for sign in self._others):
                return "another program"
        except OSError as error:
            if self._is_chosen:
                raise TalkError(f"cannot lock {self._path}: {error.strerror}", "Check TALK_AUDIO_LOCK.") from None
        return None

    def _put_up(self, slot: str, doing: Doing, name: str) -> None:
        if self._folder:
            ticket = self._ticket if slot == "voice" else ""
            sign, old = self._folder / f"{ticket}~{os.getpid()}~{doing}~{file_name(name)}", self._signs.get(slot)
            if sign != old:
                with suppress(OSError):
                    sign.touch()
                self._take_down(slot)
                self._signs[slot] = sign

    def _take_down(self, slot: str) -> None:
        if sign := self._signs.pop(slot, None):
            with suppress(OSError):
                sign.unlink()

    def _read_signs(self) -> list[Sign]:
        signs = []
        for path in self._folder.glob("*~*~*~*") if self._folder else ():
            if path not in self._signs.values():
                with suppress(OSError):
                    ticket, pid, doing, name = path.name.split("~", 3)
                    age = abs(time.time() - path.stat().st_mtime)
                    signs.append(Sign(ticket, pid, doing, name, age < STALE_S))
                    # A stale sign is a killed process's, unless that process may still have the lock.
                    if age > (STALE_S if self._lock.is_locked or not signs[-1].holds else FORGOTTEN_S):
                        path.unlink()
        return signs
