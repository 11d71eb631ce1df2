"""The loop's transcript: live in a terminal, plain lines in a pipe, or one JSON object for each turn."""

import io
import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, redirect_stderr
from dataclasses import asdict
from typing import TYPE_CHECKING

from talk.assistant.turn_report import CLOSED_BY_TIMER, TurnReport
from talk.assistant.ui.protocol import OnKey, Screen, State, Status
from talk.notices import notice, printable
from talk.session.keyboard import in_background, is_terminal
from talk.settings.assistant import ScreenSettings
from talk.settings.spec import COLOURS

if TYPE_CHECKING:
    from prompt_toolkit.formatted_text import StyleAndTextTuples
    from prompt_toolkit.key_binding import KeyBindings

MARK = "❯"
INTERRUPTED = "[interrupted]"
HINTED_TURNS = 2  # spoken turns for which the live transcript comes with a hint about the keys


def choose_screen(settings: ScreenSettings, as_json: bool) -> Screen:
    """Returns the screen that suits the settings and the standard output."""
    if as_json:
        return JsonScreen()
    return TerminalScreen(settings) if can_draw(settings) else PlainScreen(settings.eager_text)


def can_draw(settings: ScreenSettings) -> bool:
    """Returns whether the standard output is a terminal that can show live rows."""
    # Traces and the libraries' messages go straight to the terminal, and would break up the live rows.
    traces = settings.debug and sys.stderr.isatty()
    draws = sys.stdout.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
    return draws and not (traces or in_background())


class PlainScreen:
    """Prints the transcript as plain lines, and the reports to standard error."""

    reads_keys = False

    def __init__(self, eager: bool = False) -> None:
        self._eager = eager
        self._space = ""  # goes before the next word

    def opened(self, on_key: OnKey) -> AbstractContextManager[object]:
        return nullcontext()

    def status(self, status: Status) -> None:
        pass

    def flash(self, state: State, detail: str = "") -> None:
        pass

    def live(self, text: str) -> None:
        pass

    def user(self, text: str) -> None:
        print(MARK, printable(text), flush=True)

    def replying(self) -> None:
        self._space = ""

    def word(self, word: str) -> None:
        if self._eager:
            print(self._space + printable(word), end="", flush=True)
            self._space = " "

    def turn(self, report: TurnReport) -> None:
        line = "" if self._eager else printable(report.reply)
        if report.interrupts:
            line += f" {INTERRUPTED}"
        print(line, flush=True)
        if report.sources:
            print(_sources_line(report), file=sys.stderr, flush=True)
        if report.closed_by != CLOSED_BY_TIMER:
            print(report, file=sys.stderr, flush=True)

    def notice(self, message: str) -> None:
        notice(message)


class JsonScreen(PlainScreen):
    """Prints one JSON object for each turn, and no transcript."""

    def user(self, text: str) -> None:
        pass

    def turn(self, report: TurnReport) -> None:
        outcome = "timer" if report.closed_by == CLOSED_BY_TIMER else "turn"
        print(json.dumps({"outcome": outcome, **asdict(report)}, ensure_ascii=False), flush=True)


class TerminalScreen:
    """Shows the transcript above the live rows: the reply, the prompt and the Signal Rail."""

    def __init__(self, settings: ScreenSettings, bindings: KeyBindings | None = None) -> None:
        """Any `bindings` take the place of the line editor's keys."""
        # prompt_toolkit is slow to import, and a pipe does without it.
        from talk.assistant.ui.status_row import StatusRow

        self._settings = settings
        self._bindings = bindings
        self._row = StatusRow(settings.rail_ascii)
        self._mark = _styled_mark(settings.prompt_color)
        self._prints_reports = settings.turn_report or not sys.stderr.isatty()
        self._spoken_turns = 0
        self._has_suggested = False
        self.reads_keys = is_terminal()

    @contextmanager
    def opened(self, on_key: OnKey) -> Iterator[None]:
        from prompt_toolkit.input import create_input, create_pipe_input
        from prompt_toolkit.output import create_output

        from talk.assistant.ui.terminal import Terminal

        with ExitStack() as stack:
            keys = create_input() if self.reads_keys else stack.enter_context(create_pipe_input())
            terminal = Terminal(keys, create_output(), self._mark, self._row, on_key, self._bindings)
            terminal.hints = self.reads_keys
            self._terminal = terminal
            _exit_cleanly_on_signals(stack)
            stack.push(lambda _, error, __: terminal.stop(fatal=isinstance(error, Exception)))
            terminal.start()
            if sys.stderr.isatty():
                stderr = _StderrLines(lambda line: terminal.print("dim", line), terminal.bell)
                stack.enter_context(redirect_stderr(stderr))
            yield

    def status(self, status: Status) -> None:
        self._row.status = status

    def flash(self, state: State, detail: str = "") -> None:
        self._row.flash(Status(state, detail=detail))

    def live(self, text: str) -> None:
        if text:
            self._has_suggested = True
        self._terminal.suggest(printable(text))

    def user(self, text: str) -> None:
        if self._has_suggested:
            self._spoken_turns += 1
        self._has_suggested = False
        self._terminal.hints = self.reads_keys and self._spoken_turns < HINTED_TURNS
        self._terminal.print("", printable(text), marked=True)

    def line(self, text: str) -> None:
        """Shows a finished line that is not the user's."""
        self._terminal.print("dim", printable(text))

    def replying(self) -> None:
        self._terminal.begin_reply()

    def word(self, word: str) -> None:
        self._terminal.add_words("", printable(word))

    def turn(self, report: TurnReport) -> None:
        if report.interrupts:
            rest = "" if self._settings.eager_text else report.unspoken
            self._terminal.add_words("dim", printable(f"{rest} {INTERRUPTED}"))
        self._terminal.end_reply()
        if report.sources:
            self._terminal.print("dim", _sources_line(report))
        if self._prints_reports and report.closed_by != CLOSED_BY_TIMER:
            print(report, file=sys.stderr, flush=True)
        self._terminal.print()

    def notice(self, message: str) -> None:
        notice(message)


class _StderrLines(io.StringIO):
    """Stands in for standard error, so that whatever writes there is printed above the live rows."""

    def __init__(self, on_line: Callable[[str], None], on_bell: Callable[[], None]) -> None:
        super().__init__()
        self._on_line = on_line
        self._on_bell = on_bell
        self._unfinished = ""

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if text == "\a":
            self._on_bell()
            return 1
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in lines:
            self._on_line(printable(line))
        return len(text)


def _exit_cleanly_on_signals(stack: ExitStack) -> None:
    """Turns signals that would end the process on the spot, with the terminal raw, into `SystemExit`.

    The stack puts their default handling back.
    """
    for name in ("SIGHUP", "SIGQUIT"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
            stack.callback(signal.signal, number, signal.SIG_DFL)


def _styled_mark(colour: str) -> StyleAndTextTuples:
    """Returns the prompt's mark in the colour, which is a name or the parameters of an ANSI style."""
    from prompt_toolkit.formatted_text import ANSI, to_formatted_text

    if os.environ.get("NO_COLOR"):
        return to_formatted_text(MARK)
    parameters = f"1;{COLOURS[colour]}" if colour in COLOURS else colour
    return to_formatted_text(ANSI(f"\x1b[{parameters}m{MARK}\x1b[0m"))


def _sources_line(report: TurnReport) -> str:
    return printable(f"[sources] {', '.join(report.sources)}")
