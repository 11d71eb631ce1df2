import json
import sys

import click

from talk.errors import TalkError


@click.command()
@click.argument("host", metavar="[claude|codex]", default="agent")
def hook(host: str) -> None:
    """Serve a hook of Claude Code or Codex, whose event is on standard input. `talk install --hooks` sets that up."""
    from talk.hosts.hooks.entry import serve

    try:
        event = None if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read())
    except ValueError, RecursionError:
        event = None
    if not isinstance(event, dict):  # never a usage error: to the hosts, its status 2 means "block this"
        raise TalkError("standard input holds no hook event", "Let the host run this; see `talk install --hooks`.")
    serve(host, event)
