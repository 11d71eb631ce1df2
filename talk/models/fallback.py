"""Several engines that the user has listed: each is tried when those before it fail."""

import time
from collections.abc import Callable, Mapping

from talk.errors import TalkError
from talk.models.engine import Engine
from talk.notices import notice

RETRY_AFTER_S = 60  # for one that has failed, so that not every sentence waits for it to fail again


class Fallback[T: Engine](Engine):
    """Keeps track of which listed engines have failed lately. A subclass does the work with the first of the rest."""

    def __init__(self, loaders: Mapping[str, Callable[[], T]]) -> None:
        self._loaders = loaders
        self._retry_at: dict[str, float] = {}
        self._first()  # loads it now

    def warm(self) -> None:
        self._first().warm()

    def _names(self) -> list[str]:
        """Returns the names of the engines that have not failed lately. The last listed is always among them."""
        return [name for name in self._loaders if time.monotonic() >= self._retry_at.get(name, 0)]

    def _first(self) -> T:
        """Returns the first engine that loads, of those that have not failed lately."""
        while True:
            name = self._names()[0]
            try:
                return self._loaders[name]()
            except TalkError as error:
                self._set_aside(name, error)

    def _set_aside(self, name: str, error: TalkError) -> None:
        """Sets a failed engine aside for a while, and tells the user. The last one's failure is raised instead."""
        order = list(self._loaders)
        if name == order[-1]:
            raise error
        if name in self._names():
            next_name = order[order.index(name) + 1]
            notice(f"{error} Meanwhile talk uses {next_name}, which is listed next.")
        self._retry_at[name] = time.monotonic() + RETRY_AFTER_S
