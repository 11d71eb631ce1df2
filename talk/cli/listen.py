from pathlib import Path

import click

from talk.cli import output
from talk.cli.options import DEVICES, HEARING, watchers, with_settings
from talk.settings import Settings


@click.command()
@click.option("--file", type=Path, metavar="AUDIO", help="Transcribe this audio file instead, whatever its length.")
@output.json_option
@with_settings(DEVICES, HEARING)
def listen(settings: Settings, file: Path | None, as_json: bool) -> None:
    """Wait for one spoken turn and print it."""
    from talk.session.exchange import Outcome, exchange
    from talk.session.farewell import remember_ending
    from talk.session.stage import Stage, find_audio

    if file:
        from talk.session.recording import transcribe_file

        text = transcribe_file(file, settings)
        output.report(Outcome("turn" if text else "empty", text))
        return
    audio, absent = find_audio(settings)
    if "microphone" in absent:
        raise absent["microphone"]
    result = exchange(Stage.with_engines(settings, audio, speaks=False), watchers=watchers(settings))
    remember_ending(result)
    output.report(result)
