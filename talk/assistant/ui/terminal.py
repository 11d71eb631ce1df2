"""The live rows under the transcript, drawn by prompt_toolkit on a thread of their own.

The methods without an underscore are for other threads, and hand their work over to that one.
"""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from prompt_toolkit.application import Application
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.input import Input
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import BufferControl, ConditionalContainer, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.dimension import Dimension
from prompt_toolkit.layout.processors import AfterInput, BeforeInput
from prompt_toolkit.output import ColorDepth, Output
from prompt_toolkit.renderer import CPR_Support, print_formatted_text
from prompt_toolkit.styles import Style
from wcwidth import clip, width, wrap

from talk.assistant.ui import rail
from talk.assistant.ui.editor import Editor
from talk.assistant.ui.protocol import Key, OnKey
from talk.assistant.ui.status_row import StatusRow

HINT = "  ⏎ send → edit"
SUGGESTION_ROWS = 3
SUGGESTION_MARGIN_COLUMNS = 6  # for the mark and the ellipsis, with some to spare
PROMPT_ROWS = 8
TICK_S = 1 / rail.TICKS_PER_S
FATAL_TICKS = rail.FRACTURE_TICK + 3  # long enough for the rail to be drawn broken
# Set by terminals that wrap their rows anew on a resize.
REWRAPS = ("TMUX", "VTE_VERSION", "TERM_PROGRAM", "WT_SESSION", "KITTY_WINDOW_ID", "ALACRITTY_WINDOW_ID")
STOP_S = 10  # a terminal that takes no output must not keep the process alive
ESCAPE_S = 0.05  # after which a lone Escape is not the start of a sequence


class Terminal:
    """Draws the reply's last row, the prompt and the status row, and prints finished rows above them."""

    def __init__(
        self,
        keys: Input,
        output: Output,
        mark: StyleAndTextTuples,
        row: StatusRow,
        on_key: OnKey,
        bindings: KeyBindings | None = None,
    ) -> None:
        self._output = output
        self._row = row
        self._on_key = on_key
        self._editor = Editor(on_key)
        self._mark = mark
        self.hints = True
        self._is_editable = bindings is None
        self._finished: list[StyleAndTextTuples] = []  # rows on their way into the scrollback
        self._reply: StyleAndTextTuples | None = None  # its last row, while there is one
        self._status: StyleAndTextTuples = []
        self._drawn_columns = 0
        self._drawn_cursor = (0, 0)  # its column and row in the prompt
        self._started = threading.Event()
        self._fault: Exception | None = None
        self._app: Application[None] = Application(
            self._layout(),
            key_bindings=bindings or self._editor.bindings,
            color_depth=_colour_depth(output),
            include_default_pygments_style=False,
            erase_when_done=True,
            max_render_postpone_time=None,
            terminal_size_polling_interval=TICK_S,  # only the main thread gets the signal
            before_render=self._before_drawing,
            after_render=self._after_drawing,
            input=keys,
            output=output,
        )
        self._app.ttimeoutlen = ESCAPE_S
        self._app.timeoutlen = ESCAPE_S
        self._app.renderer.cpr_support = CPR_Support.NOT_SUPPORTED  # a late answer would land in the user's shell
        self._thread = threading.Thread(target=self._run, name="screen", daemon=True)

    def _layout(self) -> Layout:
        prompt = BufferControl(
            self._editor.buffer,
            [BeforeInput([*self._mark, ("", " ")]), AfterInput(self._suggestion)],
            include_default_input_processors=False,
        )
        prompt_window = Window(prompt, height=Dimension(max=PROMPT_ROWS), wrap_lines=True, dont_extend_height=True)
        reply_window = Window(FormattedTextControl(lambda: self._reply or []), height=1)
        status_window = Window(FormattedTextControl(lambda: self._status), height=1)
        replying = Condition(lambda: self._reply is not None)
        typing = Condition(lambda: bool(self._editor.buffer.text))
        # The rail is last. What is below the cursor can be erased however a terminal rewraps it on a resize.
        rows = [
            ConditionalContainer(reply_window, replying),
            ConditionalContainer(prompt_window, ~replying | typing),
            status_window,
        ]
        return Layout(HSplit(rows), prompt)

    def start(self) -> None:
        self._thread.start()
        self._started.wait()

    def stop(self, fatal: bool) -> None:
        """Restores the terminal, and raises any error of the drawing thread. If `fatal`, a broken rail stays."""
        try:
            if fatal:
                self._hand_over(self._row.fail)
                time.sleep(FATAL_TICKS * TICK_S)
        finally:
            self._hand_over(lambda: self._finish(fatal))
            self._thread.join(STOP_S)
        if self._fault:
            raise self._fault

    def print(self, style: str = "", text: str = "", marked: bool = False) -> None:
        """Prints the text above the live rows, after the prompt's mark if `marked`."""

        def change() -> None:
            beginning = self._mark if marked else []
            last_row = self._wrap(beginning, style, text)
            self._finished.append(last_row)

        self._hand_over(change)

    def bell(self) -> None:
        self._hand_over(self._output.bell)

    def suggest(self, text: str) -> None:
        """Shows the live transcript in the prompt, unless the user is typing there."""

        def change() -> None:
            self._editor.suggestion = "" if self._editor.buffer.text else text

        self._hand_over(change)

    def begin_reply(self) -> None:
        def change() -> None:
            self._reply = []

        self._hand_over(change)

    def add_words(self, style: str, text: str) -> None:
        def change() -> None:
            self._reply = self._wrap(self._reply or [], style, text)

        self._hand_over(change)

    def end_reply(self) -> None:
        self._hand_over(self._end_reply)

    def _hand_over(self, change: Callable[[], object]) -> None:
        """Has the drawing thread make the change and draw again."""

        def change_and_redraw() -> None:
            change()
            self._app.invalidate()

        with suppress(RuntimeError):  # the terminal has gone
            if loop := self._app.loop:
                loop.call_soon_threadsafe(change_and_redraw)

    def _run(self) -> None:
        try:
            self._app.run(self._begin, set_exception_handler=False, handle_sigint=False)
        except EOFError, OSError:
            pass  # the terminal has gone
        except Exception as error:
            self._fault = error
        finally:
            self._started.set()
            self._on_key(Key.QUIT)

    def _begin(self) -> None:
        self._app.create_background_task(self._animate())
        self._started.set()

    async def _animate(self) -> None:
        while True:
            self._row.tick()
            if self._row.fragments(self._columns()) != self._status:  # a quiet room costs no drawing
                self._app.invalidate()
            await asyncio.sleep(TICK_S - time.monotonic() % TICK_S)

    def _columns(self) -> int:
        return max(self._output.get_size().columns, 2)

    def _suggestion(self) -> StyleAndTextTuples:
        """Returns the end of the live transcript, as much of it as fits, and the hint."""
        text = self._editor.suggestion
        most_columns = SUGGESTION_ROWS * self._columns() - len(HINT) - SUGGESTION_MARGIN_COLUMNS
        excess = width(text) - most_columns
        if excess > 0:
            text = f"…{clip(text, excess, excess + most_columns)}"
        if not text:
            return []
        if self.hints and self._is_editable:
            text += HINT
        return [("dim", text)]

    def _wrap(self, row: StyleAndTextTuples, style: str, text: str) -> StyleAndTextTuples:
        """Adds the words and returns the last row. Full ones go into the scrollback, so a reply has one live row."""
        columns = self._columns()
        for word in text.split():
            parts = wrap(word, columns) if width(word) > columns else [word]
            for part in parts:
                row_width = sum(width(fragment[1]) for fragment in row)
                if row and row_width + 1 + width(part) > columns:
                    self._finished.append(row)
                    row = []
                row = [*row, (style, f" {part}" if row else part)]
        return row

    def _end_reply(self) -> None:
        if self._reply:
            self._finished.append(self._reply)
        self._reply = None

    def _finish(self, fatal: bool) -> None:
        self._end_reply()
        if fatal:
            self._finished.append(self._row.fragments(self._columns()))
        if not self._app.is_done:
            self._app.exit()

    def _after_drawing(self, app: Application[None]) -> None:
        self._drawn_columns = self._columns()
        screen = app.renderer.last_rendered_screen
        if screen and self._reply is None:
            self._drawn_cursor = screen.get_cursor_position(app.layout.current_window)
        else:
            self._drawn_cursor = (0, 0)

    def _before_drawing(self, app: Application[None]) -> None:
        columns = self._columns()
        self._status = self._row.fragments(columns)
        if columns < self._drawn_columns and any(name in os.environ for name in REWRAPS):
            self._erase_rewrapped_prompt(app, columns)
        if self._finished:
            self._print_finished(app)

    def _erase_rewrapped_prompt(self, app: Application[None], columns: int) -> None:
        """Erases the rows that a narrowed terminal has made of the prompt, of which prompt_toolkit knows nothing."""
        cursor_column, cursor_row = self._drawn_cursor
        added_per_full_row = (self._drawn_columns - 2) // columns
        added_before_cursor = max(cursor_column - 1, 0) // columns
        app.renderer.erase()
        self._output.cursor_up(cursor_row * added_per_full_row + added_before_cursor)
        self._output.erase_down()

    def _print_finished(self, app: Application[None]) -> None:
        text: StyleAndTextTuples = []
        for row in self._finished:
            text += row
            text.append(("", "\n"))
        self._finished = []
        app.renderer.erase()
        print_formatted_text(self._output, text, Style([]), color_depth=app.color_depth)


def _colour_depth(output: Output) -> ColorDepth:
    """Returns true colour, unless the environment asks for less or the terminal is known to lack it."""
    if asked_for := ColorDepth.from_env():
        return asked_for
    is_limited = os.environ.get("TERM") == "linux" or os.environ.get("TERM_PROGRAM") == "Apple_Terminal"
    return output.get_default_color_depth() if is_limited else ColorDepth.TRUE_COLOR
