"""Runs the MCP server until its client has gone."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from mcp.server.mcpserver import MCPServer

from talk import __version__
from talk.cli.mcp.connection import Connection
from talk.cli.mcp.instructions import instructions
from talk.cli.mcp.tools import Tools

LAST_WRITES_S = 1


def serve(wait_s: float) -> None:
    connection = Connection(wait_s)
    is_over = threading.Event()

    @asynccontextmanager
    async def lifespan(_server: MCPServer) -> AsyncIterator[None]:
        try:
            yield
        finally:
            is_over.set()

    server = MCPServer(
        "talk",
        instructions=instructions(),
        version=__version__,
        log_level=None,
        lifespan=lifespan,
        middleware=[connection.watch_cancellations],
    )
    Tools(connection).add_to(server)

    def run() -> None:
        try:
            with suppress(OSError):  # the client has closed its end of stdout
                server.run()
        finally:
            is_over.set()

    # The SDK does not return while stdin is open, so on the main thread it would outlast a signal or a broken pipe.
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        is_over.wait()
    finally:
        connection.close()
    thread.join(LAST_WRITES_S)
