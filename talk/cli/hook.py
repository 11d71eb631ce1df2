"""`talk hook` serves one hook event of an agent host."""

import json
import sys

import click

from talk.errors import TalkError


@click.command()
@click.argument("host", metavar="[HOST]", default="agent")
def hook(host: str) -> None:
    """Serve a hook of an agent host, whose event is on standard input. `talk install --hooks` sets that up.

    A tool call that can change something waits until you have been quiet for `hold_s`. It is denied if you have said
    something that the model had not read, and so are the other calls of that answer. It is also denied if the hook
    fails or your words were lost. Noise, fillers and a bare "okay" deny nothing, unless the "okay" answers the agent,
    as a "but" may follow. Where the host does not show which calls belong to one answer, those of the next 2 s count.

    Only known tools, and shell commands made of known programs such as cat, rg, find and git log, count as reading. An
    option that writes, output to a file, a substitution and another server's MCP tool all count as changes. In OpenCode
    2, so does a script that uses `fetch`. talk's own conversation commands and MCP tools never wait.

    A subagent's calls wait likewise. Your words deny it once and tell it to return, and are kept for the main agent.
    After a "stop", that subagent is always denied.
    """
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
