"""Runs work off the session's thread. Results come back through one inbox, and a cancelled job's are dropped."""

import copy
import queue
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Self

from talk.cancel import Cancel
from talk.notices import notice_sink, notices_to

Callback = Callable[[], None]

POLL_S = 0.05  # with no device running, nothing else ends a wait


def _reraise(error: Exception) -> None:
    raise error


class Jobs:
    """Starts jobs on other threads, and makes their callbacks on the thread that calls `run_next` or `sleep`."""

    def __init__(self) -> None:
        self._inbox: queue.SimpleQueue[Callback] = queue.SimpleQueue()
        self._lanes: dict[str, queue.SimpleQueue[Callback]] = {}
        self._notice_sink: Callable[[str], None] | None = None

    def with_notices_to(self, sink: Callable[[str], None]) -> Self:
        """Returns a view of the same inbox and lanes, whose jobs send their notices to that sink."""
        view = copy.copy(self)
        view._notice_sink = sink
        return view

    def now(self) -> float:
        return time.monotonic()

    def post(self, call: Callback) -> None:
        """Has the session's thread make this call. It is safe from any thread."""
        self._inbox.put(call)

    def run_next(self, within_s: float = POLL_S) -> None:
        """Makes the next call in the inbox, waiting a little for one."""
        self.sleep(within_s)

    def start[T](
        self,
        lane: str | None,
        work: Callable[[Cancel], Iterable[T]],
        on_result: Callable[[T], None] = lambda _: None,
        on_end: Callback = lambda: None,
        on_error: Callable[[Exception], None] = _reraise,
    ) -> Cancel:
        """Runs `work` on another thread, and posts a callback for each result, and for its end or its error.

        Jobs in one lane take turns, as they share a model. With no lane, a job has a thread to itself.
        """
        cancel = Cancel()

        def call_unless_cancelled(call: Callback) -> None:
            if not cancel.requested:
                call()

        def report(call: Callback) -> None:
            self.post(partial(call_unless_cancelled, call))

        @notices_to(self._notice_sink or notice_sink())
        def job() -> None:
            try:
                if cancel.requested:
                    return
                for result in work(cancel):
                    if cancel.requested:
                        return
                    report(partial(on_result, result))
                report(on_end)
            except Exception as error:
                report(partial(on_error, error))

        self._dispatch(lane, job)
        return cancel

    def load(
        self,
        lane: str | None,
        engine: Callable[[], object],
        on_end: Callback = lambda: None,
        on_error: Callable[[Exception], None] = _reraise,
    ) -> Cancel:
        """Starts a job that only loads the engine."""
        return self.start(lane, lambda _: [engine()], on_end=on_end, on_error=on_error)

    def sleep(self, seconds: float) -> None:
        """Waits up to that long for a call in the inbox, and makes it."""
        try:
            call = self._inbox.get(timeout=seconds)
        except queue.Empty:
            return
        call()

    def _dispatch(self, lane: str | None, job: Callback) -> None:
        """Gives the job to its lane's thread, which is started on first use, or else to a new thread."""
        if lane is None:
            threading.Thread(target=job, daemon=True).start()
            return
        if lane not in self._lanes:
            self._lanes[lane] = queue.SimpleQueue()
            threading.Thread(target=_run_lane, args=[self._lanes[lane]], name=lane, daemon=True).start()
        self._lanes[lane].put(job)


def _run_lane(lane: queue.SimpleQueue[Callback]) -> None:
    while True:
        job = lane.get()
        job()
