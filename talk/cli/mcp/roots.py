"""Finds the project's folder from the client's roots."""

from contextlib import suppress
from pathlib import Path

from mcp import MCPError
from mcp.server.mcpserver import Context, ListRoots
from mcp.types import ListRootsRequest, ListRootsResult
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

ANSWER_S = 2


async def client_roots(ctx: Context) -> ListRootsResult | ListRoots:
    """A resolver of the SDK's, which runs before a tool. The roots may change, so it asks each time."""
    if ctx.client_capabilities and ctx.client_capabilities.roots:
        if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return ListRoots()
        session = ctx.request_context.session
        with suppress(MCPError, ValueError):  # the SDK would fail the call, and the roots are only a help
            return await session.send_request(ListRootsRequest(), ListRootsResult, ANSWER_S)
    return ListRootsResult(roots=[])


def project_folder(roots: ListRootsResult, working_folder: str) -> str:
    """Returns the first root that is a folder, unless the client has started the server in one of its roots."""
    folders = []
    for root in roots.roots:
        with suppress(ValueError, OSError):
            folders.append(Path.from_uri(str(root.uri)).resolve(strict=True))
    if any(Path(working_folder).is_relative_to(folder) for folder in folders):
        return working_folder
    return next((str(folder) for folder in folders if folder.is_dir()), working_folder)
