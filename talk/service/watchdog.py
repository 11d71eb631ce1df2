"""Ends a service whose main thread is stuck. A sound driver can hang it for good, with the microphone open."""

import os
import threading
import time

from talk.jobs import Jobs
from talk.log import SERVICE_LOG

STUCK_S = 60
STUCK_WHILE_STOPPING_S = 6
LOOK_EVERY_S = 2


class Watchdog:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._limit_s = STUCK_S
        self._unanswered_s = 0  # counted in looks and not by a clock, as the machine may sleep
        self._stopped = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def shorten_limit(self) -> None:
        """The user has asked the service to stop."""
        self._limit_s = STUCK_WHILE_STOPPING_S

    def _watch(self) -> None:
        while not self._stopped.is_set():
            if self._unanswered_s >= self._limit_s:
                SERVICE_LOG.error("exiting, since the main thread has been stuck for %d s", self._unanswered_s)
                os._exit(1)
            self._unanswered_s += LOOK_EVERY_S
            self._jobs.post(self._answer)
            time.sleep(LOOK_EVERY_S)

    def _answer(self) -> None:
        self._unanswered_s = 0
