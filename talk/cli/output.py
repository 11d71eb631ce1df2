"""The commands' contract: stdout holds the user's words alone, and every other outcome gets a `[talk]` line."""

import io
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from typing import TYPE_CHECKING

import click

from talk.agents.outcome import Outcome, advice
from talk.errors import TalkError
from talk.notices import notice, printable, printable_lines

if TYPE_CHECKING:
    from talk.bus.message import Message

_as_json = False


def _choose_json(_context: click.Context, _option: click.Parameter, chosen: bool) -> bool:
    global _as_json
    _as_json = chosen
    return chosen


json_option = click.option("--json", "as_json", is_flag=True, is_eager=True, callback=_choose_json, help="Print JSON.")


def fill_closed_streams() -> None:
    """Or the next file to be opened would take the place of one. A closed stdout must still fail to take a turn."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_WRONLY if name == "stderr" else os.O_RDONLY), number)
            setattr(sys, name, os.fdopen(number, "w" if number else "r", closefd=False))


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="strict")


def route_logs(debug: bool) -> None:
    """ALSA, llama.cpp and others write straight to descriptor 2, so talk moves to a copy and leaves them the void."""
    import logging

    if debug:
        logging.basicConfig(format="[debug] %(relativeCreated)7.0f ms %(threadName)s: %(message)s")
        logging.getLogger("talk").setLevel(logging.DEBUG)
        return
    logging.disable()
    logging.captureWarnings(True)
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, encoding="utf-8", errors="replace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def debugging() -> bool:
    import logging

    return logging.getLogger("talk").isEnabledFor(logging.DEBUG)


def print_json(**fields: object) -> None:
    print(json.dumps(fields, ensure_ascii=False))


def wants_json() -> bool:
    return _as_json


def failure(outcome: str, message: str) -> None:
    with suppress(OSError):  # there may be nobody left to tell
        notice(f"{outcome}: {message}")
    if _as_json:
        with suppress(OSError):
            print_json(outcome=outcome, text="", message=message)


@contextmanager
def handing_over() -> Iterator[None]:
    """Whoever kept the words lets go of them next, so they must really have left this process."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        remedy = "Nothing is lost: run the command again, and read its output."
        raise TalkError(f"cannot print the result: {error.strerror}", remedy) from None


@handing_over()
def report(result: Outcome, again: str = "talk listen", messages: Sequence[Message] = ()) -> None:
    for line in advice(result, again):
        notice(line)
    if _as_json:
        print_json(**result._asdict(), **({"messages": [each._asdict() for each in messages]} if messages else {}))
    elif result.text and not messages:
        print(printable_lines(result.text))
    for author, theirs in groupby(messages, key=lambda each: each.agent):
        notice(f"from {author} on the bus")
        if not _as_json:
            print(printable_message("\n".join(each.text for each in theirs)), flush=True)


def printable_message(text: str) -> str:
    """Agents see both streams as one, so no line of a message may pass for the `[talk]` line that names an author."""
    return re.sub(r"(?im)^([^\w\n]*)\[(\W{0,9}talk\W{0,9})\]", r"\1(\2)", printable_lines(text))


def table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    shown = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        shown.add_row(*map(printable, row))
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 400)
    with console.capture() as drawn:
        console.print(shown)
    print(*map(str.rstrip, drawn.get().splitlines()), sep="\n")  # every row is padded to the longest
