"""Runs a command for a tool call, on a thread of its own, and makes the call's result of what it reports."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent

from talk.cancel import Abandoned, Cancel
from talk.cli import output
from talk.cli.mcp.instructions import in_tool_words
from talk.notices import printable

PROGRESS_EVERY_S = 2
# A cancellation may arrive just after the result was sent, which the client then drops. So a turn is kept this long.
CROSSING_S = 0.1
JOIN_TIMEOUT_S = 1  # the wait for a call's thread to end, and so to finish with its turn
TOO_SLOW = "still waiting: talk needs more time, as when it downloads its models. Make the same call again."

Command = Callable[[Cancel], None]


class Call:
    """The `Collector` of one command. The command's turn stays kept unless the client has had the result."""

    def __init__(self, command: Command, earlier: Sequence[Call]) -> None:
        """The command starts once the `earlier` calls have given up their turns."""
        self._loop = asyncio.get_running_loop()
        self._lines: list[str] = []  # as a shell would show both streams
        self._notices: list[str] = []
        self._fields: dict[str, object] = {}
        self._is_complete = asyncio.Event()
        self._is_settled = threading.Event()  # the result has been read, or never will be
        self._cancel = Cancel()
        self._cancel.on_request(self._is_settled.set)
        self.is_answered = False
        self._thread = threading.Thread(target=self._run, args=(command, earlier), daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def confirm(self) -> None:
        """Lets the command give up its turn."""
        self._is_settled.set()

    def abandon(self) -> None:
        """Ends the command and keeps its turn, unless the call has been confirmed."""
        if not self._is_settled.is_set():
            self._cancel.request()

    def join(self) -> None:
        self._thread.join(JOIN_TIMEOUT_S)

    async def result(self, ctx: Context, limit_s: float | None) -> CallToolResult:
        """Waits for the command, for no longer than the limit, and reports progress meanwhile."""
        try:
            async with asyncio.timeout(limit_s):
                await self._report_progress(ctx)
        except TimeoutError:
            self.abandon()
            self.add_notice(TOO_SLOW)
            return _result(self._lines, self._notices, {"outcome": "waiting", "text": "", "reason": "busy"})
        except BaseException:
            self.abandon()
            raise
        self.is_answered = True
        self._loop.call_later(CROSSING_S, self.confirm)
        return _result(self._lines, self._notices, self._fields)

    async def _report_progress(self, ctx: Context) -> None:
        began = time.monotonic()
        while not self._is_complete.is_set():
            try:
                await asyncio.wait_for(self._is_complete.wait(), PROGRESS_EVERY_S)
            except TimeoutError:
                message = self._notices[-1] if self._notices else "Talking with the user."
                await ctx.report_progress(round(time.monotonic() - began, 1), message=message)

    # The rest runs on the command's thread.

    def _run(self, command: Command, earlier: Sequence[Call]) -> None:
        for call in earlier:
            call.join()
        with output.collected_by(self):
            try:
                command(self._cancel)
            except Abandoned:
                return
            except Exception as error:
                output.error(error)
        with suppress(Abandoned):
            self.flush()

    def add_notice(self, message: str) -> None:
        line = f"[talk] {in_tool_words(printable(message))}"
        self._notices.append(line)
        self._lines.append(line)

    def add_text(self, text: str) -> None:
        self._lines.append(text)

    def add_fields(self, fields: dict[str, object]) -> None:
        self._fields = fields

    def flush(self) -> None:
        self._cancel.raise_if_requested()
        if not self._is_settled.is_set():
            self._loop.call_soon_threadsafe(self._is_complete.set)
        self._is_settled.wait()
        self._cancel.raise_if_requested()


def _result(lines: Sequence[str], notices: Sequence[str], fields: dict[str, object]) -> CallToolResult:
    """Some clients show their model only the text and others only the fields, so each has everything."""
    text = "\n".join(lines) or f"[talk] {fields['outcome']}."  # where a command would succeed in silence
    return CallToolResult(
        content=[TextContent(type="text", text=text)],
        structured_content={**fields, "notices": list(notices)},
        is_error=fields["outcome"] == "error",
    )
