"""`talk archive-merge` joins a session's clips into one recording."""

import click

from talk.cli import output
from talk.cli.archive import chosen_session
from talk.cli.options import with_settings
from talk.notices import printable
from talk.settings import Settings


@click.command("archive-merge")
@click.argument("folder", metavar="[DIR]", required=False)
@output.json_option
@with_settings("agent")
def archive_merge(settings: Settings, folder: str | None, as_json: bool) -> None:
    """Join a session's clips into conversation.opus. This runs by itself after a stop phrase.

    DIR is a session's name or folder. Without it: this agent's session of today, or else the latest.

    The clips are not encoded again, so nothing is lost. Each join adds about 10 ms of silence.
    """
    from talk.archive.store import merge

    merged = merge(chosen_session(settings, folder))
    if as_json:
        output.print_json(outcome="written", text="", file=str(merged))
    else:
        print(printable(str(merged)))
