"""Reads lines from standard input, unless that would stop a background job."""

import os
import sys
from collections.abc import Iterator

from talk.errors import TalkError


def typed_lines() -> Iterator[str | None]:
    """Yields each line as it is entered, and None at the end of the input."""
    if sys.stdin and not in_background():
        try:
            for line in sys.stdin:
                yield line.strip()
        except UnicodeDecodeError:
            raise TalkError("standard input is not UTF-8 text", "Convert it to UTF-8.") from None
        except OSError:
            pass  # nohup leaves it open for writing only
    yield None


def is_terminal() -> bool:
    """Whether standard input is a terminal that this process may read."""
    return bool(sys.stdin) and sys.stdin.isatty() and not in_background()


def in_background() -> bool:
    """Whether this is a background job, which would be stopped if it read its terminal."""
    try:
        return sys.platform != "win32" and os.tcgetpgrp(0) != os.getpgrp()
    except OSError:
        return False
