"""The official Python client of MCP in a process of its own, so that a test can kill it. Its arguments are the server.

Each line of input is a call, as `[tool, arguments]`, or `"cancel"`. Each line of output is one call's result, with the
number of progress reports that came before it. `mcp_driver.cjs` does the same with the TypeScript client.
"""

import json
import os
import sys
from pathlib import Path

from mcp.types import ListRootsResult, Root

from tests.support.mcp_client import McpClient


async def list_roots(_context):
    return ListRootsResult(roots=[Root(uri=Path(os.environ["ROOT"]).as_uri())])


def start(client, tool, arguments):
    reports = []

    async def on_progress(*report):
        reports.append(report)

    def print_result(call):
        if not call.cancelled():
            print(json.dumps(call.result().model_dump(by_alias=True) | {"progress": len(reports)}), flush=True)

    call = client.start(tool, arguments, progress_callback=on_progress)
    call.add_done_callback(print_result)
    return call


def main():
    with McpClient(sys.argv[1:], os.environ, sys.stderr, list_roots_callback=list_roots) as client:
        call = None
        for order in map(json.loads, sys.stdin):
            if order == "cancel":
                call.cancel()
            else:
                call = start(client, *order)


if __name__ == "__main__":
    main()
