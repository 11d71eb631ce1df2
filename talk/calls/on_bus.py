"""Waiting for a turn on the bus: `talk bus wait`, and `listen` and `speak` with the microphone off."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from itertools import islice

from talk.bus import message as bus
from talk.bus.marks import Marks
from talk.bus.reader import Reader, Unread
from talk.calls import mailbox
from talk.calls.controls import Controls
from talk.calls.outcome import Outcome
from talk.private import write_whole
from talk.settings import Settings, user_path
from talk.text.stop_phrases import split_stop

Deliver = Callable[[Outcome, list[bus.Message]], None]

MOST_AT_ONCE = 100  # the hosts cut a command's output short, and the rest would be lost


def timeout_s(settings: Settings) -> float:
    return settings.idle_timeout_s if settings.bus_timeout_s is None else settings.bus_timeout_s


def open_reader(settings: Settings, reach_s: float = 0) -> Reader:
    return Reader(user_path(settings.bus_dir), settings.agent, settings.bus_replay, reach_s, settings.bus_poll_s)


def last_read(settings: Settings) -> str:
    box = mailbox.load(settings.agent, Marks(user_path(settings.bus_dir), settings.agent).folder / "session")
    return box.last if box else ""


class BusWait:
    """Made before the agent's own post, so that one who starts from now cannot miss a prompt answer."""

    def __init__(self, settings: Settings, converses: bool) -> None:
        """`converses`: as in a spoken session, a stop phrase counts and old messages do not."""
        self._settings, self._converses = settings, converses
        self._reader = open_reader(settings, settings.idle_timeout_s if converses else 0)
        self._controls = Controls()
        # Kept on the bus, which may be all that a sandboxed agent can write to.
        self._box_path, self._waiter = (self._reader.marks.folder / name for name in ("session", "waiter"))
        self._box = mailbox.load(settings.agent, self._box_path) or mailbox.Mailbox(settings.agent)
        self._box.age(time.time())

    def run(self, deliver: Deliver, deadline: float = math.inf, replied: bool = False) -> None:
        box, token = self._box, os.urandom(8)
        write_whole(self._waiter, token)
        box.quiet_since = time.time() if replied or not box.quiet_since else box.quiet_since
        found: list[Unread] = []
        result = Outcome("ended", reason=box.ended) if replied and box.ended else None
        while not result:
            found = list(islice(self._reader.glance(), MOST_AT_ONCE))
            if self._waiter.read_bytes() != token:
                deliver(Outcome("replaced"), [])
                return
            result = self._turn(found) if found else self._without_turn(deadline)
        deliver(result, [each.message for each in found])
        for each in found:
            self._reader.mark(each)
        box.quiet_since = box.quiet_since if result.outcome == "waiting" else 0.0
        box.ended = result.reason if result.outcome == "ended" and result.text else None
        box.last, box.active_at = result.text or box.last, time.time()
        box.save(self._box_path)

    def _turn(self, found: list[Unread]) -> Outcome:
        texts, stops = [each.message.text for each in found], False
        for n, each in enumerate(found):
            if self._converses and each.message.agent == bus.USER:
                texts[n], stops = split_stop(texts[n], self._settings.stop_phrases)
        text = "\n".join(filter(None, texts))
        return Outcome("ended", text, "stop phrase") if stops else Outcome("turn", text)

    def _without_turn(self, deadline: float) -> Outcome | None:
        if "stop" in self._controls.news():
            return Outcome("ended", reason="talk stop")
        if 0 < timeout_s(self._settings) <= time.time() - self._box.quiet_since:
            return Outcome("ended", reason="silence")
        return Outcome("waiting") if time.monotonic() >= deadline else None
