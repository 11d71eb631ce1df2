"""Waiting for a turn on the bus: `talk bus wait`, and `listen` and `speak` with the microphone off."""

import math
import os
import time
from collections.abc import Callable
from itertools import islice

from talk.agents import store as mailbox
from talk.agents.outcome import Outcome
from talk.bus import message as bus
from talk.bus.read_state import ReadState
from talk.bus.reader import Reader, Unread
from talk.fs import write_atomic
from talk.paths import user_path
from talk.session.controls import ControlWatcher
from talk.settings import Settings
from talk.text.stop_phrases import split_stop

Deliver = Callable[[Outcome, list[bus.Message]], None]

MOST_AT_ONCE = 100  # the hosts cut a command's output short, and the rest would be lost


def timeout_s(settings: Settings) -> float:
    return settings.idle_timeout_s if settings.bus_timeout_s is None else settings.bus_timeout_s


def open_reader(settings: Settings, reach_s: float = 0) -> Reader:
    return Reader(user_path(settings.bus_dir), settings.agent, settings.bus_replay, reach_s, settings.bus_poll_s)


def last_read(settings: Settings) -> str:
    return mailbox.last_turn(settings.agent, ReadState(user_path(settings.bus_dir), settings.agent).folder / "session")


class BusWait:
    """Made before the agent's own post, so that one who starts from now cannot miss a prompt answer."""

    def __init__(self, settings: Settings, converses: bool) -> None:
        """`converses`: it is part of a session, in which a stop phrase counts and old messages do not."""
        self._settings, self._converses = settings, converses
        self._deadline = time.monotonic() + (settings.wait_s or math.inf)
        self._reader = open_reader(settings, settings.idle_timeout_s if converses else 0)
        self._controls = ControlWatcher(["stop"])
        # Kept on the bus, which may be all that a sandboxed agent can write to.
        self._box_path, self._waiter = (self._reader.marks.folder / name for name in ("session", "waiter"))
        self._box = (converses and mailbox.load(settings.agent, self._box_path)) or mailbox.Mailbox(settings.agent)
        self._box.age(time.time())
        if converses and not self._box.in_session:
            self._pass_ended_sessions()

    def has_posted(self, text: str) -> bool:
        """Whether a command that was killed, or gave up waiting, has."""
        return self._box.reply_is_open and self._box.reply == text

    def note_posted(self, text: str) -> None:
        self._box.reply, self._box.reply_is_open, self._box.quiet_since = text, True, 0.0
        self._save()

    def run(self, deliver: Deliver, replied: bool = False) -> None:
        box, token = self._box, os.urandom(8)
        write_atomic(self._waiter, token)
        found: list[Unread] = []
        result = Outcome("ended", reason=box.ended) if replied and box.ended else None
        box.in_session, box.ended, box.quiet_since = True, None, box.quiet_since or time.time()
        self._save()
        while not (result or found):
            found = list(islice(self._reader.glance(), MOST_AT_ONCE))
            if self._waiter.read_bytes() != token:
                deliver(Outcome("replaced"), [])
                return
            result = None if found else self._without_turn()
        messages = [each.message._replace(text=text) for each in found if (text := self._split(each)[0])]
        text, stops = "\n".join(each.text for each in messages), self._ends(found)
        result = result or (Outcome("ended", text, "stop phrase") if stops else Outcome("turn", text))
        deliver(result, messages)
        for each in found:
            self._reader.mark(each)
        if result.outcome != "waiting":
            box.quiet_since, box.reply_is_open, box.last = 0.0, False, text or box.last
        if result.outcome == "ended":
            box.in_session, box.ended = False, result.reason if text else None
        self._save()

    def _save(self) -> None:
        if self._converses:
            self._box.active_at = time.time()
            self._box.save(self._box_path)

    def _split(self, unread: Unread) -> tuple[str, bool]:
        if self._converses and unread.message.agent == bus.USER:
            return split_stop(unread.message.text, self._settings.stop_phrases)
        return unread.message.text, False

    def _ends(self, found: list[Unread]) -> bool:
        """Unless the user has spoken again since."""
        return any([self._split(each)[1] for each in found if each.message.agent == bus.USER][-1:])

    def _pass_ended_sessions(self) -> None:
        """What the user said before a stop phrase was for whoever was in that session."""
        unread = list(self._reader.unread(patient=True))
        for each in unread[: max((n for n, each in enumerate(unread, 1) if self._split(each)[1]), default=0)]:
            self._reader.mark(each)

    def _without_turn(self) -> Outcome | None:
        if self._controls.news():
            return Outcome("ended", reason="talk stop")
        if 0 < timeout_s(self._settings) <= time.time() - self._box.quiet_since:
            return Outcome("ended", reason="silence") if self._converses else Outcome("empty", reason="timeout")
        return Outcome("waiting") if time.monotonic() >= self._deadline else None
