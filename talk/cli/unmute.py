"""`talk unmute` lets the microphone open again."""

import click

from talk.cli import output
from talk.cli.controls import give


@click.command()
@click.option("--toggle", is_flag=True, help="Mute instead if it is not muted, for a single hotkey.")
@output.json_option
def unmute(toggle: bool, as_json: bool) -> None:
    """Let the microphone open again."""
    give("toggle" if toggle else "unmute")
