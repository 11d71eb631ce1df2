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
    """Serve listen, speak, stop and the bus to an MCP client, on standard input and output.

    A result's text is what the command would print. Its structured content has the fields of --json, and the [talk]
    lines as `notices`. A failure has `isError`. No tool can unmute, choose an engine, change a setting or name a file,
    and push-to-talk does not work. The settings file is read at every call.

    A call returns `still waiting` after 50 s, since many clients give up at 60; TALK_WAIT_S can only shorten that. A
    cancelled call stops its speech, and what the user says is kept for the next. If the client goes away, a turn under
    way is kept too, and the microphone closes after about 5 s. With the service off, no such turn is kept, and each
    call loads the models anew.

    Each chat has its own session, but MCP does not say which chat a call comes from. talk learns that from the host's
    hook, or else from Codex's call or the server's environment. Failing those, it goes by the client's name and folder,
    so chats that share a server then share a session unless they give an `agent`. The project's words come from the
    client's first root, or from the server's folder if that lies in a root or there is none.
    """
    from talk.cli.mcp.server import serve

    settings = usable_settings()
    if sys.stdin.isatty():
        notice("this is a server for an MCP client to start, and waits for one now. Press Ctrl-C to end it.")
    serve(min(settings.wait_s or WAIT_S, WAIT_S) if wait_s is None else wait_s)
