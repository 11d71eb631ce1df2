"""Loading something once, whichever thread asks first."""

from collections.abc import Callable
from functools import cache
from threading import Lock


def once[T](load: Callable[[], T]) -> Callable[[], T]:
    cached, lock = cache(load), Lock()

    def get() -> T:
        with lock:
            return cached()

    return get
