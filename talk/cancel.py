"""Lets one thread cancel work that runs on another."""

from collections.abc import Callable


class Abandoned(Exception):
    """Ends a job that nobody is waiting for any more."""


class Cancel:
    """Tells a job that nobody wants its result, and breaks off whatever it is blocked in."""

    def __init__(self) -> None:
        self.requested = False
        self._hooks: list[Callable[[], object]] = []

    def request(self) -> None:
        self.requested = True
        for hook in self._hooks:
            hook()

    def raise_if_requested(self) -> None:
        if self.requested:
            raise Abandoned

    def on_request(self, hook: Callable[[], object]) -> None:
        """Has the hook called on cancellation, or at once if that has already been requested."""
        self._hooks.append(hook)
        if self.requested:
            hook()


class _Never(Cancel):
    """Stands in where nobody can cancel. It is shared, so it keeps no hooks."""

    def on_request(self, hook: Callable[[], object]) -> None:
        pass


NEVER: Cancel = _Never()
