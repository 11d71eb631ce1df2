"""Reads every other agent's message, once and in order."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from talk.brief_lock import locked
from talk.bus.message import DAY, Broken, Message, days, file_names, load
from talk.bus.read_state import ReadState
from talk.bus.writer import latest
from talk.notices import notice
from talk.paths import stamp, stamp_order, user_path
from talk.settings.agents import BusSettings

SETTLES_S = 3  # some file systems keep a folder's time only to two seconds
GLANCE_S = 0.01
READER_PATIENCE_S = 30
AFTER_EVERY_STAMP = "9"  # as a position, it sorts after any date
DATE_DIGITS = 8  # with which a position begins
_MESSAGE_PATH = re.compile(rf"{DAY.pattern}/[^/\\]+")  # `day/name`


class Unread(NamedTuple):
    """A message that the agent has not read, and the folder and name of its file."""

    day: str
    name: str
    message: Message


class Reader:
    """Finds one agent's unread messages.

    A message stays unread until it is marked, which the caller does after passing it on.
    """

    def __init__(self, root: Path, agent: str, replay: bool = True, reach_s: float = 0, poll_s: float = 1) -> None:
        """Messages more than `reach_s` old are passed over, unless they have only just arrived."""
        self._root = root
        self._agent = agent
        self._poll_s = poll_s
        self.marks = ReadState(root, agent)
        self._oldest_s = time.time() - reach_s if 0 < reach_s < time.time() else 0
        self._seen_latest: str | None = None  # the latest post when this reader last looked
        self._fingerprint: tuple[str, int] | None = None  # changes when there is news
        self._polled_at = 0.0
        if self.marks.is_new:
            self._begin(replay, reach_s)

    def _begin(self, replay: bool, reach_s: float) -> None:
        """Decides where an agent that is new to the bus starts to read."""
        if self.marks.last():
            self.skip_to(self.marks.foreign_position())
        elif not replay:
            self.skip_to()
        if reach_s:
            self.skip_to(_position_at(self._oldest_s))
        self.marks.begin()

    def skip_to(self, position: str = AFTER_EVERY_STAMP) -> None:
        """Counts everything up to a position, as `stamp_order` gives it, as read. By default that is all there is."""
        for day, _ in self._changed_days():
            names = set(file_names(self._root / day)) - self.marks.names(day)
            is_earlier_day = day.replace("-", "") < position[:DATE_DIGITS]
            skipped = [name for name in names if is_earlier_day or stamp_order(name) <= position]
            self.marks.add(day, *skipped)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps the agent's other commands from reading meanwhile, so that each message is printed by only one."""
        with locked(self.marks.folder / "lock", READER_PATIENCE_S):
            self.marks.refresh()
            yield

    def is_unread(self, unread: Unread) -> bool:
        """Tells whether a message that was found earlier is still unmarked."""
        return unread.name not in self.marks.names(unread.day)

    def mark(self, unread: Unread) -> None:
        """Marks the message as read."""
        self.marks.add(unread.day, unread.name)
        self.marks.set_last(unread.day, unread.name)

    def unread(self, patient: bool = False) -> Iterator[Unread]:
        """Yields the unread messages in order.

        With `patient`, a broken file that is brand new is not reported yet, as it may still be being written.
        """
        passed_over = 0
        for day, name in self._list_unmarked():
            if self._is_too_old(day, name):
                passed_over += 1
                self.marks.add(day, name)
            elif found := self._open(day, name, patient):
                yield found
        if passed_over:
            notice(f"passed over {passed_over} old messages; `talk bus tail {passed_over}` may show them.")

    def poll(self) -> Iterator[Unread]:
        """Yields the unread messages if there is a sign of news or a poll is due, and otherwise sleeps a moment.

        It is cheap enough to call again and again.
        """
        last, previous = latest(self._root)
        today = f"{datetime.now(UTC):%Y-%m-%d}"
        fingerprint = (last, self._changed_ns(today))
        is_next_post = previous == self._seen_latest and self._has_read(previous) and self._exists(last)
        if is_next_post:  # it needs no listing, which takes long where a day has very many
            self._seen_latest = last
            day, _, name = last.partition("/")
            if name in self.marks.names(day):
                return
            if found := self._open(day, name, patient=True):
                yield found
        elif fingerprint != self._fingerprint or time.monotonic() - self._polled_at >= self._poll_s:
            self._fingerprint = fingerprint
            self._polled_at = time.monotonic()
            yield from self.unread(patient=True)
        else:
            time.sleep(GLANCE_S)

    def _has_read(self, posted: str) -> bool:
        """Tells whether a post, given as `day/name`, is marked as read. An empty one, for no post, counts as read."""
        if not posted:
            return True
        day, _, name = posted.partition("/")
        return self._exists(posted) and name in self.marks.names(day)

    def _exists(self, posted: str) -> bool:
        """Tells whether `posted` has the form `day/name`, and is a file on the bus."""
        return bool(_MESSAGE_PATH.fullmatch(posted)) and (self._root / posted).is_file()

    def _list_unmarked(self) -> list[tuple[str, str]]:
        """Returns the day and name of each unmarked file, in order, and settles the days that have none."""
        latest_before, _ = latest(self._root)
        found: list[tuple[str, str]] = []
        for day, changed_ns in self._changed_days():
            is_quiet = abs(time.time() - changed_ns / 1e9) > SETTLES_S
            marked = self.marks.names(day)
            names = [name for name in file_names(self._root / day) if name not in marked]
            found += [(day, name) for name in sorted(names, key=_posting_order)]
            if is_quiet and not names:
                self.marks.settle(day, changed_ns)
        self._seen_latest = latest_before
        latest_after, _ = latest(self._root)
        if latest_after == latest_before:
            return found
        # A listing can show a post and miss an earlier one made while it ran. Those wait for the next.
        latest_day, _, latest_name = latest_before.partition("/")
        limit = (latest_day, stamp_order(latest_name))
        return [(day, name) for day, name in found if (day, stamp_order(name)) <= limit]

    def _changed_days(self) -> list[tuple[str, int]]:
        """Returns the days that may have unread messages, each with the time when its folder last changed."""
        changes = [(day, self._changed_ns(day)) for day in days(self._root)]
        return [(day, changed_ns) for day, changed_ns in changes if not self.marks.is_settled(day, changed_ns)]

    def _changed_ns(self, day: str) -> int:
        try:
            return (self._root / day).stat().st_mtime_ns
        except FileNotFoundError:
            return 0

    def _is_too_old(self, day: str, name: str) -> bool:
        """Tells whether a message was both posted and delivered before the oldest time that this reader takes."""
        if not self._oldest_s or stamp_order(name) >= _position_at(self._oldest_s):
            return False
        try:
            return (self._root / day / name).stat().st_mtime < self._oldest_s
        except FileNotFoundError:
            return False

    def _open(self, day: str, name: str, patient: bool) -> Unread | None:
        """Loads a message. Returns None for a broken one, and for the agent's own or an empty one, which it marks."""
        try:
            message = load(self._root / day / name)
        except Broken as fault:
            self._report_broken(day, name, fault, patient)
            return None
        if message.agent != self._agent and message.text.strip():
            return Unread(day, name, message)
        self.marks.add(day, name)
        return None

    def _report_broken(self, day: str, name: str, fault: Broken, patient: bool) -> None:
        """Tells the user of a broken file, once for each size that it has."""
        path = self._root / day / name
        with suppress(FileNotFoundError):
            status = path.lstat()
            # Marked with its size and not as read, so that it is delivered if its writer finishes it.
            broken_mark = f"{name}/{status.st_size}"
            may_be_unfinished = patient and abs(time.time() - status.st_mtime) < SETTLES_S
            if not may_be_unfinished and broken_mark not in self.marks.names(day):
                notice(f"skipped {path}: {fault}. Mend it or remove it.")
                self.marks.add(day, broken_mark)


def _position_at(epoch_s: float) -> str:
    """Returns the position of a message that was posted at that time."""
    return stamp_order(stamp(datetime.fromtimestamp(epoch_s, UTC)))


def _posting_order(name: str) -> tuple[str, str]:
    return stamp_order(name), name


def open_reader(settings: BusSettings, reach_s: float = 0) -> Reader:
    """Returns a reader for the bus and the agent that the settings name."""
    return Reader(user_path(settings.bus_dir), settings.agent, settings.bus_replay, reach_s, settings.bus_poll_s)


def tail(root: Path, count: int) -> list[Message]:
    """Returns the last messages by anyone, the oldest first. Nothing is marked."""
    newest_first: list[Message] = []
    for day in reversed(days(root)):
        for name in sorted(file_names(root / day), key=_posting_order, reverse=True):
            if len(newest_first) >= count:
                return newest_first[::-1]
            with suppress(Broken):
                newest_first.append(load(root / day / name))
    return newest_first[::-1]
