"""Runs the MCP server until its client has gone."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from mcp.server.mcpserver import MCPServer

from talk import __version__
from talk.cli.mcp.connection import Connection
from talk.cli.mcp.instructions import instructions
from talk.cli.mcp.tools import Tools


def serve(wait_s: float) -> None:
    connection = Connection(wait_s)
    is_over = threading.Event()

    @asynccontextmanager
    async def lifespan(_server: MCPServer) -> AsyncIterator[None]:
        try:
            yield
        except BaseException:  # as when the client has closed its end of stdout
            is_over.set()
            raise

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
            with suppress(OSError):
                server.run()
                connection.confirm_results()  # stdin has ended, and every one of them has been written
        finally:
            is_over.set()

    # The SDK does not return while stdin is open, so on the main thread it would outlast a signal or a broken pipe.
    threading.Thread(target=run, daemon=True).start()
    try:
        is_over.wait()
    finally:
        connection.close()
