from pathlib import Path

import click

from talk.agents.outcome import Outcome
from talk.cli import output
from talk.cli.conversation import converse
from talk.cli.options import CALLING, DEVICES, FILE, HEARING, with_settings
from talk.errors import TalkError
from talk.settings import Settings

SMALL_FILE = 2_000_000


@click.command()
@click.option("--file", type=FILE, metavar="AUDIO", help="Transcribe this audio file instead, whatever its length.")
@click.option("--last", is_flag=True, help="Print this agent's last turn again, without listening.")
@output.json_option
@with_settings(CALLING, DEVICES, HEARING)
def listen(settings: Settings, file: Path | None, last: bool, as_json: bool) -> None:
    """Wait for one spoken turn and print it."""
    if file and last:
        raise click.UsageError("Give --file or --last, not both.")
    if file:
        from talk.service.client import run_errand

        # /dev/stdin and its like mean something else in the service.
        is_plain = file.is_file() and file.absolute().parts[1] not in ("dev", "proc")
        is_small = is_plain and file.stat().st_size < SMALL_FILE
        output.report(run_errand("transcribe", settings, file, is_small=is_small))
    elif last:
        output.report(Outcome("turn", _last_turn(settings)))
    else:
        converse(settings)


def _last_turn(settings: Settings) -> str:
    from talk.agents import bus_loop
    from talk.agents import store as mailbox
    from talk.agents.identity import find_host, identified

    settings = identified(settings, find_host())
    if not settings.uses_mic:
        text = output.printable_message(bus_loop.last_read(settings))
    elif settings.socket:
        from talk.service.client import last_turn

        text = last_turn(settings)
    else:
        text = mailbox.last_turn(settings.agent)
    if not text:
        raise TalkError(f"{settings.agent} has had no turn yet", "Run `talk listen`.")
    return text
