"""The commands that reach into whatever is running. They are quick and silent, so as to suit a hotkey."""

import click

from talk.calls import controls
from talk.calls.caller import find_host
from talk.cli import output
from talk.cli.options import with_settings
from talk.settings import Settings


def give(settings: Settings, control: controls.Control) -> None:
    if settings.socket:
        from talk.service.client import send_control

        send_control(settings, control)
    else:
        controls.give(control, find_host().conversation)
    if output.wants_json():
        output.print_json(outcome="ok", text="")


@click.command()
@output.json_option
@with_settings()
def stop(settings: Settings, as_json: bool) -> None:
    """Silence all speech and end the voice session."""
    give(settings, "stop")


@click.command()
@output.json_option
@with_settings()
def mute(settings: Settings, as_json: bool) -> None:
    """Close the microphone until `talk unmute`."""
    give(settings, "mute")


@click.command()
@click.option("--toggle", is_flag=True, help="Mute instead if it is not muted, for a single hotkey.")
@output.json_option
@with_settings()
def unmute(settings: Settings, toggle: bool, as_json: bool) -> None:
    """Let the microphone open again."""
    give(settings, "toggle" if toggle else "unmute")
