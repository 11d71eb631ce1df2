"""The one clock of the agents' sessions."""

import time
from collections.abc import Callable


class SessionClock:
    """Seconds since the epoch, so that every process agrees on them. It counts sleep, and never steps back."""

    def __init__(self, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._monotonic = monotonic
        self._offset = time.time() - monotonic()

    def now(self) -> float:
        monotonic = self._monotonic()
        self._offset = max(self._offset, time.time() - monotonic)
        return self._offset + monotonic
