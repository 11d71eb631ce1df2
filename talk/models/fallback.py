"""Several engines that the user has listed: each is tried when those before it fail."""

import time
from collections.abc import Callable, Mapping

from talk.errors import TalkError
from talk.models.engine import Engine
from talk.notices import notice

REST_S = 60  # for one that has failed, so that not every sentence waits for it to fail again


class Fallback[T: Engine](Engine):
    def __init__(self, loaders: Mapping[str, Callable[[], T]]) -> None:
        self._loaders = loaders
        self._rests_until: dict[str, float] = {}
        self._first()

    def warm(self) -> None:
        self._first().warm()

    def _names(self) -> list[str]:
        """The last never rests, and its failure is the one that is raised."""
        return [name for name in self._loaders if time.monotonic() >= self._rests_until.get(name, 0)]

    def _first(self) -> T:
        while True:
            name = self._names()[0]
            try:
                return self._loaders[name]()
            except TalkError as error:
                self._pass_over(name, error)

    def _pass_over(self, name: str, error: TalkError) -> None:
        order = list(self._loaders)
        if name == order[-1]:
            raise error
        if name in self._names():
            notice(f"{error} Meanwhile talk uses {order[order.index(name) + 1]}, which is listed next.")
        self._rests_until[name] = time.monotonic() + REST_S
