"""Prints what a command has to say. stdout holds the user's words alone, and other outcomes get a `[talk]` line."""

import io
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Protocol

import click

from talk import memory_limit
from talk.agents.outcome import Outcome, advice
from talk.errors import TalkError
from talk.notices import notice, notices_to, printable, printable_lines

if TYPE_CHECKING:
    from talk.bus.message import Message

STDERR_DESCRIPTOR = 2
PIPED_TABLE_WIDTH = 400  # columns, so that a row is seldom folded
NARROWEST_CELL = 20  # columns
BYTES_PER_MB = 1e6
HIDDEN = "(set)"  # shown in place of a secret

_as_json = False


class Collector(Protocol):
    """Takes a command's output in place of the standard streams, both as plain text and as with --json."""

    def add_notice(self, message: str) -> None: ...

    def add_text(self, text: str) -> None: ...

    def add_fields(self, fields: dict[str, object]) -> None: ...

    def flush(self) -> None:
        """Returns once the output has reached its reader, and raises if it cannot."""


_collector: ContextVar[Collector | None] = ContextVar("collector", default=None)


@contextmanager
def collected_by(collector: Collector) -> Iterator[None]:
    """Gives the collector all that this thread reports."""
    with _collector.set(collector), notices_to(collector.add_notice):
        yield


def _choose_json(_context: click.Context, _option: click.Parameter, chosen: bool) -> bool:
    """Notes that --json was given, before any other option can fail, so that the failure is JSON too."""
    global _as_json
    _as_json = chosen
    return chosen


json_option = click.option("--json", "as_json", is_flag=True, is_eager=True, callback=_choose_json, help="Print JSON.")


def fill_closed_streams() -> None:
    """Points each closed standard stream at the null device, or the next file to be opened would take its place."""
    streams = (
        ("stdin", os.O_RDONLY, "r"),
        ("stdout", os.O_RDONLY, "w"),  # read-only, because a closed stdout must still fail to take a turn
        ("stderr", os.O_WRONLY, "w"),
    )
    for descriptor, (name, access, mode) in enumerate(streams):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, access), descriptor)
            setattr(sys, name, os.fdopen(descriptor, mode, closefd=False))


def use_utf8() -> None:
    """Makes the standard streams UTF-8, whatever the locale."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="strict")


@cache  # a second time, the copy would be of the null device
def route_logs(debug: bool) -> None:
    """Turns the trace on for debugging, and otherwise silences all logs and libraries.

    ALSA, llama.cpp and others write straight to descriptor 2. So talk moves to a copy, and leaves them the null device.
    """
    import logging

    if debug:
        logging.basicConfig(format="[debug] %(relativeCreated)7.0f ms %(threadName)s: %(message)s")
        logging.getLogger("talk").setLevel(logging.DEBUG)
        return
    logging.disable()
    logging.captureWarnings(True)
    sys.stderr = os.fdopen(os.dup(STDERR_DESCRIPTOR), "w", buffering=1, encoding="utf-8", errors="replace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), STDERR_DESCRIPTOR)


def debugging() -> bool:
    import logging

    return logging.getLogger("talk").isEnabledFor(logging.DEBUG)


def print_json(**fields: object) -> None:
    if collector := _collector.get():
        collector.add_fields(fields)
    else:
        print(json.dumps(fields, ensure_ascii=False))


def _print_text(text: str) -> None:
    if collector := _collector.get():
        collector.add_text(text)
    elif not _as_json:
        print(text, flush=True)


def wants_json() -> bool:
    return _as_json or _collector.get() is not None


def error(raised: Exception) -> None:
    """Reports an exception as a failure, with a remedy."""
    fault = memory_limit.explained(raised)
    if isinstance(fault, TalkError):
        failure("error", str(fault))
    else:
        failure("error", f"unexpected {fault!r:.300}. Run it again with TALK_DEBUG=1, and report what that prints.")


def failure(outcome: str, message: str) -> None:
    """Reports why the command ends: on stderr, and with --json on stdout too."""
    with suppress(OSError):  # there may be nobody left to tell
        notice(f"{outcome}: {message}")
    if wants_json():
        with suppress(OSError):
            print_json(outcome=outcome, text="", message=message)


@contextmanager
def flushed() -> Iterator[None]:
    """Flushes what is printed inside it, and raises a `TalkError` if that cannot be written.

    Whoever kept the words deletes them next, so they must really have left this process.
    """
    try:
        yield
        (_collector.get() or sys.stdout).flush()
    except OSError as error:
        remedy = "Nothing is lost: run the command again, and read its output."
        raise TalkError(f"cannot print the result: {error.strerror}", remedy) from None


@flushed()
def report(result: Outcome, again: str = "talk listen", messages: Sequence[Message] = ()) -> None:
    """Prints an outcome: the advice to the agent, then the user's words or the messages from the bus.

    `again` is the command that goes on waiting.
    """
    for line in advice(result, again):
        notice(line)
    if wants_json():
        fields = result._asdict()
        del fields["denial"]
        if result.segments is None:
            del fields["segments"]
        if messages:
            fields["messages"] = [message._asdict() for message in messages]
        print_json(**fields)
    if result.text and not messages:
        _print_text(printable_lines(result.text))
    for author, theirs in groupby(messages, key=lambda message: message.agent):
        notice(f"from {author} on the bus")
        text = "\n".join(message.text for message in theirs)
        _print_text(printable_message(text))


def printable_message(text: str) -> str:
    """Makes a message from the bus safe to print, and turns a `[talk]` that starts a line into `(talk)`.

    Agents see both streams as one, so no line of a message may pass for the `[talk]` line that names an author.
    """
    return re.sub(r"(?im)^([^\w\n]*)\[(\W{0,9}talk\W{0,9})\]", r"\1(\2)", printable_lines(text))


def table(headings: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> None:
    """Prints the rows in aligned columns, without borders."""
    from rich.console import Console
    from rich.table import Column, Table

    columns = [Column(heading, overflow="fold") for heading in headings]
    shown = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        shown.add_row(*map(printable, row))
    width = None if sys.stdout.isatty() else PIPED_TABLE_WIDTH
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as drawn:
        console.print(shown)
    lines = [line.rstrip() for line in drawn.get().splitlines()]  # rich pads every row to the longest
    print("\n".join(lines))


def table_row(cells: tuple[str, ...], widths: tuple[int, ...]) -> None:
    """Prints one row at once, of a table whose later rows are not known yet. The last cell takes the width left."""
    import shutil
    import textwrap

    *first_cells, last_cell = map(printable, cells)
    start = "".join(f"{cell:{width}}  " for cell, width in zip(first_cells, widths, strict=True))
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else PIPED_TABLE_WIDTH
    lines = textwrap.wrap(last_cell, max(columns - len(start), NARROWEST_CELL), break_on_hyphens=False)
    under_last_cell = "\n" + " " * len(start)
    print(f"{start}{under_last_cell.join(lines)}".rstrip(), flush=True)
