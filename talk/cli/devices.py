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
    """List the microphones and speakers, and which would be used.

    talk uses the system's defaults, but prefers a real microphone to a virtual one. When a default changes, talk moves
    to the new device and says so. With PulseAudio or PipeWire it needs `pactl` to say so and to tell microphones apart.
    With ALSA alone it moves at the next command, and on macOS once you are not talking.

    If a device is unplugged or stalls, the words so far are delivered and a reply waits where it was, while talk looks
    for that device or a new default. A device that you have named is never replaced by another. talk also turns a faint
    microphone up by as much as 40 dB, corrects a device that misstates its rate, and grows its buffer when the sound
    breaks up.

    A microphone that is muted in the system, or not permitted, gives exact zeros, and talk then prints and speaks the
    remedy. It listens on, since a headset with a noise gate looks the same, and fails only if the whole wait brings
    nothing else. It remembers which microphones have a gate in talk/microphones, in your state folder.

    macOS gives the microphone to the app that started the service. So a command replaces a service that another app
    started or that gets only zeros, unless other agents are using it. Windows 10 silences a Bluetooth headset's stereo
    output while its microphone is open, so talk then plays through the hands-free output.
    """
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
