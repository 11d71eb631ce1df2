"""`talk mute` closes the microphone."""

import click

from talk.cli import output
from talk.cli.controls import give


@click.command()
@output.json_option
def mute(as_json: bool) -> None:
    """Close the microphone until `talk unmute`."""
    give("mute")
