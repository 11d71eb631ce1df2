"""The two ways of writing to stderr: a `[talk]` line for the user, and a trace for `TALK_DEBUG=1`."""

import re
import sys
from collections.abc import Callable

from talk.text.escapes import without_escapes

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _CONTROLS.sub(" ", without_escapes(text))


def printable_lines(text: str) -> str:
    return "\n".join(printable(line.expandtabs(4)) for line in text.splitlines())


def to_stderr(message: str) -> None:
    print(f"[talk] {printable(message)}", file=sys.stderr, flush=True)


# The service has no stderr, and passes both on to the commands.
notices: Callable[[str], None] = to_stderr
traces: list[Callable[[str], None]] = []


def notice(message: str) -> None:
    notices(message)


def trace(message: str, *values: object) -> None:
    for each in traces:
        each(message % values)
