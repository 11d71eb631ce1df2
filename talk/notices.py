"""The `[talk]` lines that a command prints for its user."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
_own_notices: ContextVar[Callable[[str], None] | None] = ContextVar("own_notices", default=None)


def notice(message: str) -> None:
    notice_sink()(message)


def notice_sink() -> Callable[[str], None]:
    """Where a notice from this thread would go now."""
    return _own_notices.get() or notices


@contextmanager
def notices_to(sink: Callable[[str], None] | None) -> Iterator[None]:
    """For work that the service does for one command, and whose notices are no other's concern."""
    with _own_notices.set(sink):
        yield
