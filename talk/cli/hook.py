"""`talk hook` serves one hook event of an agent host."""

import json
import sys

import click

from talk.errors import TalkError


@click.command()
@click.argument("host", metavar="[HOST]", default="agent")
def hook(host: str) -> None:
    """Serve a hook of an agent host, whose event is on standard input. `talk install --hooks` sets that up."""
    from talk.hosts.hooks.entry import serve

    event = _read_json_input()
    if not isinstance(event, dict):  # never a usage error: to the hosts, its status 2 means "block this"
        raise TalkError("standard input holds no hook event", "Let the host run this; see `talk install --hooks`.")
    serve(host, event)


def _read_json_input() -> object:
    """Returns the JSON that is piped to standard input, or None if there is none."""
    try:
        if sys.stdin.isatty():
            return None
        return json.loads(sys.stdin.buffer.read())
    except ValueError, RecursionError:
        return None
