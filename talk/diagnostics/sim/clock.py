"""Jobs on the room's own clock, with no threads and no waiting: a whole conversation, exactly repeatable."""

import heapq
from collections.abc import Mapping
from itertools import count

from talk.diagnostics.sim.room import Room
from talk.jobs import POLL_S, Callback, Jobs


class VirtualJobs(Jobs):
    """A job runs at once, but its results arrive `lag_s[lane]` later. The room moves on when nothing is due."""

    def __init__(self, room: Room, lag_s: Mapping[str | None, float]) -> None:
        super().__init__()
        self._room, self._lags, self._lag = room, lag_s, 0.0
        self._due: list[tuple[float, int, Callback]] = []
        self._order = count()

    def now(self) -> float:
        return self._room.now

    def post(self, call: Callback) -> None:
        heapq.heappush(self._due, (self.now() + self._lag, next(self._order), call))

    def run_next(self, within_s: float = POLL_S) -> None:
        while not self._due or self._due[0][0] > self.now():
            self._room.step()
        heapq.heappop(self._due)[2]()

    def sleep(self, seconds: float) -> None:
        self._room.step()
        while self._due and self._due[0][0] <= self.now():
            self.run_next()

    def _dispatch(self, lane: str | None, job: Callback) -> None:
        self._lag = self._lags.get(lane, 0.0)
        job()
        self._lag = 0.0
