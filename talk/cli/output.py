"""The commands' contract: stdout holds the user's words alone, and every other outcome gets a `[talk]` line."""

from __future__ import annotations

import io
import json
import logging
import os
import sys
from typing import TYPE_CHECKING

import click

from talk.log import notice, printable

if TYPE_CHECKING:
    from talk.session.exchange import Outcome

QUOTED_WORDS = 12

_as_json = False


def _choose_json(_context: click.Context, _option: click.Parameter, chosen: bool) -> bool:
    global _as_json
    _as_json = chosen
    return chosen


json_option = click.option("--json", "as_json", is_flag=True, is_eager=True, callback=_choose_json, help="Print JSON.")


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="strict")


def route_logs(debug: bool) -> None:
    """ALSA, llama.cpp and others write straight to descriptor 2, so talk moves to a copy and leaves them the void."""
    if debug:
        logging.basicConfig(format="[debug] %(relativeCreated)7.0f ms %(threadName)s: %(message)s")
        logging.getLogger("talk").setLevel(logging.DEBUG)
        return
    logging.disable()
    logging.captureWarnings(True)
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, encoding="utf-8", errors="replace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def debugging() -> bool:
    return logging.getLogger("talk").level == logging.DEBUG


def print_json(**fields: object) -> None:
    print(json.dumps(fields, ensure_ascii=False))


def failure(outcome: str, message: str) -> None:
    notice(f"{outcome}: {message}")
    if _as_json:
        print_json(outcome=outcome, text="", message=message)


def report(result: Outcome) -> None:
    if result.interrupted_after is not None:
        said = result.interrupted_after.split()
        quoted = "… " * (len(said) > QUOTED_WORDS) + " ".join(said[-QUOTED_WORDS:])
        where = f'after "{quoted}"' if said else "before the first word"
        notice(f"interrupted {where}. The user did not hear the rest; answer what they said.")
    if result.outcome == "ended":
        last_reply = (
            "Act on what the user said first; your reply will not listen" if result.text else "Do not listen again"
        )
        notice(f"ended ({result.reason}). {last_reply}.")
    elif result.outcome == "empty":
        notice("no speech was found in the file. If it has some, lower --vad-threshold.")
    if _as_json:
        print_json(**vars(result))
    elif result.text:
        print(printable(result.text))


def table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    shown = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in rows:
        shown.add_row(*map(printable, row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 400).print(shown)
