"""Prints the `[talk]` lines that a command has for its user, and makes text safe for a terminal."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from talk.text.escapes import without_escapes

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Returns the text as one line, without anything that a terminal would obey."""
    return _CONTROLS.sub(" ", without_escapes(text))


def printable_lines(text: str) -> str:
    """Makes each line of the text printable, and keeps the line breaks."""
    return "\n".join(printable(line.expandtabs(4)) for line in text.splitlines())


def to_stderr(message: str) -> None:
    print(f"[talk] {printable(message)}", file=sys.stderr, flush=True)


NoticeSink = Callable[[str], None]
_sink: ContextVar[NoticeSink] = ContextVar("notice_sink", default=to_stderr)


def notice(message: str) -> None:
    """Tells the user something, on stderr unless `notices_to` has chosen another place."""
    send = notice_sink()
    send(message)


def notice_sink() -> NoticeSink:
    """Returns where a notice from this thread would go now."""
    return _sink.get()


@contextmanager
def notices_to(sink: NoticeSink) -> Iterator[None]:
    """Sends this thread's notices to the sink. The service has no stderr, and passes them on to its commands."""
    with _sink.set(sink):
        yield
