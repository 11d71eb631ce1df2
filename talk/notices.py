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


NoticeSink = Callable[[str], None]
_sink: ContextVar[NoticeSink] = ContextVar("notice_sink", default=to_stderr)


def notice(message: str) -> None:
    notice_sink()(message)


def notice_sink() -> NoticeSink:
    """Where a notice from this thread would go now."""
    return _sink.get()


@contextmanager
def notices_to(sink: NoticeSink) -> Iterator[None]:
    """The service has no stderr, and passes each notice on to the commands that it concerns."""
    with _sink.set(sink):
        yield
