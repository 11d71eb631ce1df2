"""`talk devices` lists the microphones and speakers."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from talk.cli import output
from talk.cli.options import DEVICES, with_settings
from talk.errors import NoDevice, TalkError
from talk.notices import notice
from talk.settings import Settings

if TYPE_CHECKING:
    from talk.audio.device.selection import Device


@click.command()
@output.json_option
@with_settings(DEVICES)
def devices(settings: Settings, as_json: bool) -> None:
    """List the microphones and speakers, and which would be used."""
    from talk.audio.device.selection import Role, choose, list_devices

    queries: dict[Role, str] = {"microphone": settings.mic_device, "speaker": settings.speaker_device}
    found: list[Device] = []
    chosen: list[Device] = []
    for role, query in queries.items():
        listed = list_devices(role)
        found += listed
        try:
            chosen.append(choose(listed, role, query))
        except TalkError as error:  # the list is the remedy, so it is printed all the same
            if listed:
                notice(f"{error.cause}.")
    if not found:
        raise NoDevice("this machine has no audio device", "Connect one, or try `talk loop --sim`, which needs none.")
    if as_json:
        described = [asdict(device) | {"chosen": device in chosen} for device in found]
        output.print_json(outcome="ok", text="", devices=described)
    else:
        rows = [_row(device, is_chosen=device in chosen) for device in found]
        output.table(("Role", "Number", "Name", "System", "Hz", ""), rows)


def _row(device: Device, is_chosen: bool) -> tuple[str, ...]:
    marks = {"default": device.default, "in use by talk": is_chosen, "virtual": device.virtual}
    notes = ", ".join(mark for mark, applies in marks.items() if applies)
    return device.role, str(device.index), device.name, device.host, str(device.rate), notes
