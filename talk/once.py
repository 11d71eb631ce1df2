"""Loads something once, whichever thread asks first."""

from collections.abc import Callable
from functools import cache
from threading import Lock


def once[T](load: Callable[[], T]) -> Callable[[], T]:
    """Wraps `load` so that its result is kept. A second thread waits for the first, and a failure is not kept."""
    cached = cache(load)
    lock = Lock()

    def get() -> T:
        with lock:
            return cached()

    return get
