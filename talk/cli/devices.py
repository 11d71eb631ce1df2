from dataclasses import asdict

import click

from talk.cli import output
from talk.cli.options import DEVICES, with_settings
from talk.errors import NoDevice, TalkError
from talk.notices import notice
from talk.settings import Settings


@click.command()
@output.json_option
@with_settings(DEVICES)
def devices(settings: Settings, as_json: bool) -> None:
    """List the microphones and speakers, and which would be used."""
    from talk.audio.device.selection import Role, choose, list_devices

    queries: dict[Role, str] = {"microphone": settings.mic_device, "speaker": settings.speaker_device}
    found, chosen = [], []
    for role, query in queries.items():
        found += (listed := list_devices(role))
        try:
            chosen.append(choose(listed, role, query))
        except TalkError as error:  # the list is the remedy, so it is printed all the same
            if listed:
                notice(f"{error.cause}.")
    if not found:
        raise NoDevice("this machine has no audio device", "Connect one, or try `talk loop --sim`, which needs none.")
    if as_json:
        output.print_json(outcome="ok", text="", devices=[asdict(each) | {"chosen": each in chosen} for each in found])
        return
    rows: list[tuple[str, ...]] = []
    for each in found:
        marks = {"default": each.default, "in use by talk": each in chosen, "virtual": each.virtual}
        notes = ", ".join(mark for mark, applies in marks.items() if applies)
        rows.append((each.role, str(each.index), each.name, each.host, str(each.rate), notes))
    output.table(("Role", "Number", "Name", "System", "Hz", ""), rows)
