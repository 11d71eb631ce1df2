"""`talk mcp` offers the conversation commands as the tools of an MCP server."""

import sys

import click

from talk.cli.options import usable_settings
from talk.notices import notice
from talk.settings.spec import SECONDS

WAIT_S = 50  # many clients give a call 60


@click.command()
@click.option(
    "--wait",
    "wait_s",
    type=SECONDS,
    metavar="N",
    help=f"Seconds after which a call returns, still waiting. 0 waits on. [default: {WAIT_S}, or TALK_WAIT_S if less]",
)
def mcp(wait_s: float | None) -> None:
    """Serve listen, speak, stop and the bus to an MCP client, on standard input and output."""
    from talk.cli.mcp.server import serve

    settings = usable_settings()
    if sys.stdin.isatty():
        notice("this is a server for an MCP client to start, and waits for one now. Press Ctrl-C to end it.")
    serve(min(settings.wait_s or WAIT_S, WAIT_S) if wait_s is None else wait_s)
