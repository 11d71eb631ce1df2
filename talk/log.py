"""The two ways of writing to stderr: a `[talk]` line for the user, and a trace for `TALK_DEBUG=1`."""

from collections.abc import Callable

traces: list[Callable[[str], None]] = []


def trace(message: str, *values: object) -> None:
    for each in traces:
        each(message % values)
