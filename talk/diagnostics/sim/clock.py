"""Runs jobs on the simulated room's clock, with no threads and no waiting, so a conversation repeats exactly."""

import heapq
from collections.abc import Mapping
from itertools import count

from talk.diagnostics.sim.room import Room
from talk.jobs import POLL_S, Callback, Jobs


class VirtualJobs(Jobs):
    """A job runs at once, but its results arrive `lag_s[lane]` later. The room moves on when nothing is due."""

    def __init__(self, room: Room, lag_s: Mapping[str | None, float]) -> None:
        super().__init__()
        self._room = room
        self._lags = lag_s
        self._lag = 0.0  # of the job that is running
        self._due: list[tuple[float, int, Callback]] = []  # a heap, by time and then by the order of posting
        self._order = count()

    def now(self) -> float:
        return self._room.now

    def post(self, call: Callback) -> None:
        due_at = self.now() + self._lag
        heapq.heappush(self._due, (due_at, next(self._order), call))

    def run_next(self, within_s: float = POLL_S) -> None:
        """Steps the room until a call is due, however long that takes, and makes the call."""
        while not self._has_due_call():
            self._room.step()
        _due_at, _order, call = heapq.heappop(self._due)
        call()

    def sleep(self, seconds: float) -> None:
        """Steps the room by one block, and makes every call that is then due."""
        self._room.step()
        while self._has_due_call():
            self.run_next()

    def _has_due_call(self) -> bool:
        if not self._due:
            return False
        earliest_at = self._due[0][0]
        return earliest_at <= self.now()

    def _dispatch(self, lane: str | None, job: Callback) -> None:
        self._lag = self._lags.get(lane, 0.0)
        job()
        self._lag = 0.0
