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
SUGGESTION_ROWS, PROMPT_ROWS = 3, 8
# Set by terminals that wrap their rows anew on a resize.
REWRAPS = ("TMUX", "VTE_VERSION", "TERM_PROGRAM", "WT_SESSION", "KITTY_WINDOW_ID", "ALACRITTY_WINDOW_ID")
STOP_S = 10  # a terminal that takes no output must not keep the process alive
ESCAPE_S = 0.05  # after which a lone Escape is not the start of a sequence


class Terminal:
    def __init__(self, keys: Input, output: Output, mark: StyleAndTextTuples, row: StatusRow, on_key: OnKey) -> None:
        self._output, self._row, self._editor, self._on_key = output, row, Editor(on_key), on_key
        self._mark, self.hints = mark, True
        self._finished: list[StyleAndTextTuples] = []  # rows on their way into the scrollback
        self._reply: StyleAndTextTuples | None = None  # its last row, while there is one
        self._status: StyleAndTextTuples = []
        self._drawn = (0, 0, 0)  # the columns, and the cursor's place in the prompt
        self._started = threading.Event()
        self._fault: Exception | None = None
        prompt = BufferControl(
            self._editor.buffer,
            [BeforeInput([*mark, ("", " ")]), AfterInput(self._suggestion)],
            include_default_input_processors=False,
        )
        line = Window(prompt, height=Dimension(max=PROMPT_ROWS), wrap_lines=True, dont_extend_height=True)
        replying = Condition(lambda: self._reply is not None)
        typing = Condition(lambda: bool(self._editor.buffer.text))
        # The rail is last. What is below the cursor can be erased however a terminal rewraps it on a resize.
        rows = [
            ConditionalContainer(Window(FormattedTextControl(lambda: self._reply or []), height=1), replying),
            ConditionalContainer(line, ~replying | typing),
            Window(FormattedTextControl(lambda: self._status), height=1),
        ]
        self._app: Application[None] = Application(
            Layout(HSplit(rows), prompt),
            key_bindings=self._editor.bindings,
            color_depth=_colour_depth(output),
            include_default_pygments_style=False,
            erase_when_done=True,
            max_render_postpone_time=None,
            terminal_size_polling_interval=1 / rail.TICKS_PER_S,  # only the main thread gets the signal
            before_render=self._before_drawing,
            after_render=self._after_drawing,
            input=keys,
            output=output,
        )
        self._app.ttimeoutlen = self._app.timeoutlen = ESCAPE_S
        self._app.renderer.cpr_support = CPR_Support.NOT_SUPPORTED  # a late answer would land in the user's shell
        self._thread = threading.Thread(target=self._run, name="screen", daemon=True)

    def start(self) -> None:
        self._thread.start()
        self._started.wait()

    def stop(self, fatal: bool) -> None:
        try:
            if fatal:
                self._hand_over(self._row.fail)
                time.sleep((rail.FRACTURE_TICK + 3) / rail.TICKS_PER_S)
        finally:
            self._hand_over(lambda: self._finish(fatal))
            self._thread.join(STOP_S)
        if self._fault:
            raise self._fault

    def print(self, style: str = "", text: str = "", marked: bool = False) -> None:
        self._hand_over(lambda: self._finished.append(self._wrap(self._mark if marked else [], style, text)))

    def bell(self) -> None:
        self._hand_over(self._output.bell)

    def suggest(self, text: str) -> None:
        self._hand_over(lambda: setattr(self._editor, "suggestion", "" if self._editor.buffer.text else text))

    def begin_reply(self) -> None:
        self._hand_over(lambda: setattr(self, "_reply", []))

    def add_words(self, style: str, text: str) -> None:
        self._hand_over(lambda: setattr(self, "_reply", self._wrap(self._reply or [], style, text)))

    def end_reply(self) -> None:
        self._hand_over(self._end_reply)

    def _hand_over(self, change: Callable[[], object]) -> None:
        def make() -> None:
            change()
            self._app.invalidate()

        with suppress(RuntimeError):  # the terminal has gone
            if loop := self._app.loop:
                loop.call_soon_threadsafe(make)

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
        self._app.create_background_task(self._keep_time())
        self._started.set()

    async def _keep_time(self) -> None:
        while True:
            self._row.tick()
            if self._row.fragments(self._columns()) != self._status:  # a quiet room costs no drawing
                self._app.invalidate()
            await asyncio.sleep(1 / rail.TICKS_PER_S - time.monotonic() % (1 / rail.TICKS_PER_S))

    def _columns(self) -> int:
        return max(self._output.get_size().columns, 2)

    def _suggestion(self) -> StyleAndTextTuples:
        text, room = self._editor.suggestion, SUGGESTION_ROWS * self._columns() - len(HINT) - 6
        if (excess := width(text) - room) > 0:
            text = f"…{clip(text, excess, excess + room)}"
        return [("dim", text + HINT * self.hints)] if text else []

    def _wrap(self, row: StyleAndTextTuples, style: str, text: str) -> StyleAndTextTuples:
        """Adds the words and returns the last row. Full ones go into the scrollback, so a reply has one live row."""
        columns = self._columns()
        for word in text.split():
            for part in wrap(word, columns) if width(word) > columns else [word]:
                if row and sum(width(each[1]) for each in row) + 1 + width(part) > columns:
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
        screen, alone = app.renderer.last_rendered_screen, self._reply is None
        x, y = screen.get_cursor_position(app.layout.current_window) if screen and alone else (0, 0)
        self._drawn = (self._columns(), x, y)

    def _before_drawing(self, app: Application[None]) -> None:
        columns, (had, x, y) = self._columns(), self._drawn
        self._status = self._row.fragments(columns)
        if columns < had and any(name in os.environ for name in REWRAPS):
            # The narrowed terminal has made more rows of the prompt than prompt_toolkit knows to erase.
            app.renderer.erase()
            self._output.cursor_up(y * ((had - 2) // columns) + max(x - 1, 0) // columns)
            self._output.erase_down()
        if self._finished:
            text: StyleAndTextTuples = [each for row in self._finished for each in (*row, ("", "\n"))]
            self._finished = []
            app.renderer.erase()
            print_formatted_text(self._output, text, Style([]), color_depth=app.color_depth)


def _colour_depth(output: Output) -> ColorDepth:
    limited = os.environ.get("TERM") == "linux" or os.environ.get("TERM_PROGRAM") == "Apple_Terminal"
    return ColorDepth.from_env() or (output.get_default_color_depth() if limited else ColorDepth.TRUE_COLOR)
