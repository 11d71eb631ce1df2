"""`talk stop` silences all speech and ends the voice session."""

import click

from talk.cli import output
from talk.cli.controls import give


@click.command()
@output.json_option
def stop(as_json: bool) -> None:
    """Silence all speech and end the voice session."""
    give("stop")
