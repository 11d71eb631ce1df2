"""The two ways of writing to stderr: a `[talk]` line for the user, and a trace for `TALK_DEBUG=1`."""

import logging
import re
import sys

trace = logging.getLogger("talk").debug

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _CONTROLS.sub(" ", text)


def notice(message: str) -> None:
    print(f"[talk] {printable(message)}", file=sys.stderr, flush=True)
