"""The loop's transcript: live in a terminal, plain lines in a pipe, or one JSON object for each turn."""

import json
import os
import shutil
import sys
from dataclasses import asdict

from talk.log import notice, printable
from talk.session.report import TurnReport

MARK = "❯"


class PlainScreen:
    def live(self, text: str) -> None:
        pass

    def user(self, text: str, typed: bool) -> None:
        print(MARK, printable(text), flush=True)

    def word(self, word: str) -> None:
        pass

    def turn(self, report: TurnReport) -> None:
        print(printable(report.reply) + " [interrupted]" * report.interrupts, flush=True)
        print(report, file=sys.stderr, flush=True)

    def notice(self, message: str) -> None:
        notice(message)


class JsonScreen(PlainScreen):
    def user(self, text: str, typed: bool) -> None:
        pass

    def turn(self, report: TurnReport) -> None:
        print(json.dumps({"outcome": "turn", **asdict(report)}, ensure_ascii=False), flush=True)


class TerminalScreen(PlainScreen):
    def __init__(self) -> None:
        self._dim, self._plain = ("", "") if os.environ.get("NO_COLOR") else ("\x1b[2m", "\x1b[0m")
        self._showing = self._in_reply = False

    def live(self, text: str) -> None:
        from rich.cells import cell_len

        if self._in_reply:
            return
        if text or self._showing:
            width = shutil.get_terminal_size().columns - 3
            tail = printable(text)[-width:]
            while cell_len(tail) > width:  # one row only, or it could not be rewritten
                tail = tail[1:]
            print(f"\r\x1b[K{MARK} {self._dim}{tail}{self._plain}" if text else "\r\x1b[K", end="", flush=True)
        self._showing = bool(text)

    def user(self, text: str, typed: bool) -> None:
        if not (typed and sys.stdin.isatty()):  # the terminal has echoed it already
            super().user(text, typed)

    def word(self, word: str) -> None:
        self.live("")
        self._in_reply = True
        print(printable(word), end=" ", flush=True)

    def turn(self, report: TurnReport) -> None:
        self.live("")
        self._in_reply = False
        print("[interrupted]" * report.interrupts, flush=True)
        print(f"{self._dim}{report}{self._plain}" if sys.stderr.isatty() else report, file=sys.stderr, flush=True)

    def notice(self, message: str) -> None:
        self.live("")
        notice(message)
