"""Passes stop, pause and mute on to whatever is running. It is quick and silent, so as to suit a hotkey."""

from talk.agents.identity import Caller
from talk.cli import output
from talk.cli.options import usable_settings
from talk.errors import TalkError
from talk.hosts.detection import find_caller
from talk.session import controls


def give(control: controls.Control, caller: Caller | None = None) -> None:
    """Gives the control on this machine, and then to the remote service if the settings name one.

    The settings are read only after the first step, so that nothing in them can keep the microphone open.
    """
    failure = None
    try:
        controls.give(control, (caller or find_caller()).conversation)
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
