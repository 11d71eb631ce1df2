"""The commands that reach into whatever is running. They are quick and silent, so as to suit a hotkey."""

import click

from talk.calls import controls
from talk.calls.caller import find_host
from talk.cli import output
from talk.cli.options import usable_settings
from talk.errors import TalkError


def give(control: controls.Control) -> None:
    """Acts on this machine before it reads the settings, so that nothing in them can keep the microphone open."""
    failure = None
    try:
        controls.give(control, find_host().conversation)
    except TalkError as error:
        failure = error
    settings = usable_settings()
    if settings.socket:
        from talk.service.client import send_control

        send_control(settings, control)
    elif failure:
        raise failure
    if output.wants_json():
        output.print_json(outcome="ok", text="")


@click.command()
@output.json_option
def stop(as_json: bool) -> None:
    """Silence all speech and end the voice session."""
    give("stop")


@click.command()
@output.json_option
def mute(as_json: bool) -> None:
    """Close the microphone until `talk unmute`."""
    give("mute")


@click.command()
@click.option("--toggle", is_flag=True, help="Mute instead if it is not muted, for a single hotkey.")
@output.json_option
def unmute(toggle: bool, as_json: bool) -> None:
    """Let the microphone open again."""
    give("toggle" if toggle else "unmute")
