"""The engines that the service keeps loaded between commands."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any

# Agents may each have a voice, and files are recognized in another way.
ROOM_FOR = {"voice": 3, "recognition": 2, "connection": 8}


class EngineCache:
    def __init__(self) -> None:
        self.in_service = False
        self._kept: defaultdict[str, dict[Hashable, Any]] = defaultdict(dict)
        self._lock = Lock()

    def keep[T](self, role: str, key: Hashable, load: Callable[[], T]) -> Callable[[], T]:
        """The loader that is already here under that key, or else this one."""
        if not self.in_service:
            return load
        with self._lock:
            kept = self._kept[role]
            chosen: Callable[[], T] = kept.pop(key, load)
            kept[key] = chosen
            while len(kept) > ROOM_FOR.get(role, 1):
                del kept[next(iter(kept))]
        return chosen


shelf = EngineCache()
