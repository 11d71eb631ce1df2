"""What marks an engine as being behind a socket."""

from typing import Protocol, runtime_checkable


@runtime_checkable
class Remote(Protocol):
    """An engine behind a socket."""

    def warm(self) -> None:
        """Have a connection ready for the next few minutes. Returns at once."""


def warm(engine: object) -> None:
    if isinstance(engine, Remote):
        engine.warm()
