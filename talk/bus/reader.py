"""Reading: every other agent's message, once and in order."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from talk.bus.lock import locked
from talk.bus.message import DAY, Broken, Message, days, file_names, load
from talk.bus.read_state import ReadState
from talk.bus.writer import latest
from talk.notices import notice
from talk.paths import stamp, stamp_order, user_path
from talk.settings.agents import BusSettings

SETTLES_S = 3  # some file systems keep a folder's time only to two seconds
GLANCE_S = 0.01
READER_PATIENCE_S = 30
_IN_A_DAY = re.compile(rf"{DAY.pattern}/[^/\\]+")


class Unread(NamedTuple):
    day: str
    name: str
    message: Message


class Reader:
    """A message stays unread until it is marked, which the caller does after passing it on."""

    def __init__(self, root: Path, agent: str, replay: bool = True, reach_s: float = 0, poll_s: float = 1) -> None:
        """Messages more than `reach_s` old are passed over, unless they have only just arrived."""
        self._root, self._agent, self._poll_s = root, agent, poll_s
        self.marks = ReadState(root, agent)
        self._oldest = time.time() - reach_s if 0 < reach_s < time.time() else 0
        self._seen_latest: str | None = None
        self._signs: tuple[str, int] | None = None
        self._looked_at = 0.0
        if self.marks.is_new:
            if self.marks.last():
                self.skip_to(self.marks.foreign_position())
            elif not replay:
                self.skip_to()
            if reach_s:
                self.skip_to(self._order_at(self._oldest))
            self.marks.begin()

    def skip_to(self, position: str = "9") -> None:
        """Count everything up to there as read; by default, all that there is."""
        for day, _ in self._changed_days():
            names = set(file_names(self._root / day)) - self.marks.names(day)
            is_past = day.replace("-", "") < position[:8]
            self.marks.add(day, *(name for name in names if is_past or stamp_order(name) <= position))

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keeps the agent's other commands from reading meanwhile, so that each message is printed by only one."""
        with locked(self.marks.folder / "lock", READER_PATIENCE_S):
            self.marks.refresh()
            yield

    def is_unread(self, unread: Unread) -> bool:
        return unread.name not in self.marks.names(unread.day)

    def mark(self, unread: Unread) -> None:
        self.marks.add(unread.day, unread.name)
        self.marks.set_last(unread.day, unread.name)

    def unread(self, patient: bool = False) -> Iterator[Unread]:
        """`patient`: a broken file that is brand new may still be being written, and is not named yet."""
        passed_over = 0
        for day, name in self._listed():
            if self._is_too_old(day, name):
                passed_over += 1
                self.marks.add(day, name)
            elif found := self._open(day, name, patient):
                yield found
        if passed_over:
            notice(f"passed over {passed_over} old messages; `talk bus tail {passed_over}` may show them.")

    def glance(self) -> Iterator[Unread]:
        """For calling again and again: it looks only when there is a sign of news, or a poll is due."""
        last, previous = latest(self._root)
        signs = (last, self._changed_ns(f"{datetime.now(UTC):%Y-%m-%d}"))
        day, _, name = last.partition("/")
        if previous == self._seen_latest and self._has_read(previous) and self._is_there(last):
            # The very next post needs no listing, which takes long where a day has very many.
            self._seen_latest = last
            if name not in self.marks.names(day) and (found := self._open(day, name, patient=True)):
                yield found
        elif signs != self._signs or time.monotonic() - self._looked_at >= self._poll_s:
            self._signs, self._looked_at = signs, time.monotonic()
            yield from self.unread(patient=True)
        else:
            time.sleep(GLANCE_S)

    def _has_read(self, posted: str) -> bool:
        day, _, name = posted.partition("/")
        return not posted or (self._is_there(posted) and name in self.marks.names(day))

    def _is_there(self, posted: str) -> bool:
        return bool(_IN_A_DAY.fullmatch(posted)) and (self._root / posted).is_file()

    def _listed(self) -> list[tuple[str, str]]:
        before, _ = latest(self._root)
        found: list[tuple[str, str]] = []
        for day, changed_ns in self._changed_days():
            is_calm = abs(time.time() - changed_ns / 1e9) > SETTLES_S
            seen = self.marks.names(day)
            names = [name for name in file_names(self._root / day) if name not in seen]
            found += [(day, name) for name in sorted(names, key=lambda name: (stamp_order(name), name))]
            if is_calm and not names:
                self.marks.settle(day, changed_ns)
        self._seen_latest = before
        if latest(self._root)[0] == before:
            return found
        # A listing can show a post and miss an earlier one made while it ran. Those wait for the next.
        day, _, name = before.partition("/")
        return [each for each in found if (each[0], stamp_order(each[1])) <= (day, stamp_order(name))]

    def _changed_days(self) -> list[tuple[str, int]]:
        changes = [(day, self._changed_ns(day)) for day in days(self._root)]
        return [change for change in changes if not self.marks.is_settled(*change)]

    def _changed_ns(self, day: str) -> int:
        try:
            return (self._root / day).stat().st_mtime_ns
        except FileNotFoundError:
            return 0

    def _is_too_old(self, day: str, name: str) -> bool:
        with suppress(FileNotFoundError):
            is_old = self._oldest and stamp_order(name) < self._order_at(self._oldest)
            return bool(is_old) and (self._root / day / name).stat().st_mtime < self._oldest
        return False

    @staticmethod
    def _order_at(seconds: float) -> str:
        return stamp_order(stamp(datetime.fromtimestamp(seconds, UTC)))

    def _open(self, day: str, name: str, patient: bool) -> Unread | None:
        path = self._root / day / name
        try:
            message = load(path)
        except Broken as fault:
            with suppress(FileNotFoundError):
                state = path.lstat()
                # Marked with its size and not as read, so that it is delivered if its writer finishes it.
                as_broken = f"{name}/{state.st_size}"
                is_fresh = patient and abs(time.time() - state.st_mtime) < SETTLES_S
                if not is_fresh and as_broken not in self.marks.names(day):
                    notice(f"skipped {path}: {fault}. Mend it or remove it.")
                    self.marks.add(day, as_broken)
            return None
        if message.agent != self._agent and message.text.strip():
            return Unread(day, name, message)
        self.marks.add(day, name)
        return None


def open_reader(settings: BusSettings, reach_s: float = 0) -> Reader:
    return Reader(user_path(settings.bus_dir), settings.agent, settings.bus_replay, reach_s, settings.bus_poll_s)


def tail(root: Path, count: int) -> list[Message]:
    """The last messages, by anyone. Nothing is marked."""
    found: list[Message] = []
    for day in reversed(days(root)):
        for name in sorted(file_names(root / day), key=lambda name: (stamp_order(name), name), reverse=True):
            if len(found) >= count:
                return found[::-1]
            with suppress(Broken):
                found.append(load(root / day / name))
    return found[::-1]
