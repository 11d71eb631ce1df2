"""One client's calls: the settings and the caller of each, and what becomes of them when the client gives up."""

import os
from collections.abc import Callable
from contextlib import suppress
from copy import replace
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, ListRootsResult

from talk.agents.identity import Caller
from talk.cancel import Cancel
from talk.cli.mcp.call import Call, Command
from talk.cli.mcp.callers import Callers
from talk.cli.mcp.roots import project_folder
from talk.errors import TalkError
from talk.notices import notice
from talk.settings import Settings
from talk.settings.load import load_settings

OVERTIME_S = 6  # on a call's time limit, since the command's own wait begins only after its start-up


class Connection:
    def __init__(self, wait_s: float) -> None:
        self._wait_s = wait_s
        self._callers = Callers()
        self._calls: dict[str, Call] = {}  # by the request's id

    async def run(
        self, ctx: Context, command: Callable[[Settings, Caller, Cancel], None], roots: ListRootsResult, agent: str
    ) -> CallToolResult:
        """Runs a command under the settings as they are now."""
        unknown = await _unknown_arguments(ctx)

        def run_command(cancel: Cancel) -> None:
            if unknown:
                notice(f"this tool has no such argument, and went on without it: {', '.join(unknown):.100}")
            settings = load_settings({"agent": agent or None})
            settings = replace(settings, wait_s=self._wait_s, folder=project_folder(roots, settings.folder))
            caller = self._caller(ctx, settings.folder)._replace(server_pid=os.getpid())
            command(settings, caller, cancel)

        return await self._answer(ctx, run_command)

    async def run_control(self, ctx: Context, give: Callable[[Caller], None]) -> CallToolResult:
        """Runs a command that must work whatever the settings are."""

        def run_command(_cancel: Cancel) -> None:
            caller = Caller()
            with suppress(TalkError, OSError):
                caller = self._caller(ctx, folder=None)
            give(caller)

        return await self._answer(ctx, run_command)

    async def watch_cancellations(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        """A middleware. The SDK cancels a call that is running, but not one whose result is already on its way."""
        is_cancellation = ctx.method == "notifications/cancelled"
        if is_cancellation and ctx.params and (call := self._calls.get(str(ctx.params.get("requestId")))):
            call.abandon()
        return await call_next(ctx)

    def confirm_results(self) -> list[Call]:
        """Takes it that the client has read every result that it was sent, and returns those calls."""
        answered = [call for call in self._calls.values() if call.is_answered]
        for call in answered:
            call.confirm()
        return answered

    def close(self) -> None:
        """Ends the commands, which keeps any turn that the client may not have read."""
        calls = list(self._calls.values())
        for call in calls:
            call.abandon()
        for call in calls:
            call.join()

    async def _answer(self, ctx: Context, command: Command) -> CallToolResult:
        self._calls = {request: call for request, call in self._calls.items() if call.is_running}
        call = Call(command, earlier=self.confirm_results())  # since the client has moved on
        self._calls[ctx.request_id] = call
        return await call.result(ctx, self._wait_s + OVERTIME_S if self._wait_s else None)

    def _caller(self, ctx: Context, folder: str | None) -> Caller:
        client = ctx.session.client_params
        params = ctx.request_context.params or {}
        return self._callers.identify(
            client.client_info.name if client else "",
            params["name"],
            params.get("arguments") or {},
            params.get("_meta") or {},
            folder,
        )


async def _unknown_arguments(ctx: Context) -> list[str]:
    """The SDK passes over them in silence. They are no error, since some hosts add their own to every call."""
    params = ctx.request_context.params or {}
    tool = next(tool for tool in await ctx.mcp_server.list_tools() if tool.name == params["name"])
    return [name for name in params.get("arguments") or {} if name not in tool.input_schema["properties"]]
