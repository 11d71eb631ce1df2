"""Cancelling work that runs on another thread."""

from collections.abc import Callable


class Cancel:
    """Tells a job that nobody wants its result, and breaks off whatever it is blocked in."""

    def __init__(self) -> None:
        self.requested = False
        self._hooks: list[Callable[[], object]] = []

    def request(self) -> None:
        self.requested = True
        for hook in self._hooks:
            hook()

    def on_request(self, hook: Callable[[], object]) -> None:
        self._hooks.append(hook)
        if self.requested:
            hook()


class _Never(Cancel):
    def on_request(self, hook: Callable[[], object]) -> None:
        pass


NEVER: Cancel = _Never()
