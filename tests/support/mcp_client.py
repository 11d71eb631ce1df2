"""The official Python client of MCP, for code that is not asynchronous."""

from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client


class McpClient:
    """Starts a server on entering. `options` go to the SDK's `Client`."""

    def __init__(self, command, env, log, **options):
        server = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(env))
        self.sdk = Client(stdio_client(server, errlog=log), **options)
        self._stack = ExitStack()

    def __enter__(self):
        self._portal = self._stack.enter_context(start_blocking_portal())
        self._stack.enter_context(self._portal.wrap_async_context_manager(self.sdk))
        return self

    def __exit__(self, *_):
        self._stack.close()

    def tools(self):
        return self._portal.call(self.sdk.list_tools).tools

    def start(self, tool, arguments=None, **options) -> Future:
        """Cancelling the future cancels the call."""
        return self._portal.start_task_soon(partial(self.sdk.call_tool, tool, arguments, **options))

    def call(self, tool, **arguments):
        return self.start(tool, arguments).result(120)
