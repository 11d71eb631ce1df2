"""`talk listen` prints one turn: a new one, the last one again, or the speech in a file."""

from pathlib import Path

import click

from talk.agents.identity import Caller, identified
from talk.agents.outcome import Outcome
from talk.cli import output
from talk.cli.conversation import converse
from talk.cli.options import AGENT_SESSION, DEVICES, FILE, HEARING, with_settings
from talk.errors import TalkError
from talk.hosts.detection import find_caller
from talk.paths import STANDARD_INPUT
from talk.settings import Settings

SMALL_FILE_BYTES = 2_000_000


@click.command()
@click.option("--file", type=FILE, metavar="AUDIO", help="Transcribe this recording instead; - reads a pipe.")
@click.option("--last", is_flag=True, help="Print this agent's last turn again, without listening.")
@output.json_option
@with_settings(AGENT_SESSION, DEVICES, HEARING)
def listen(settings: Settings, file: Path | None, last: bool, as_json: bool) -> None:
    """Wait for one spoken turn and print it.

    You can speak from the beep on, even while the models load, and a turn may be of any length.

    --file reads WAV, FLAC, MP3, Ogg, Opus, M4A, AAC, WebM and most other audio and video files, whatever they are
    named, and mixes their channels. It follows no playlist, and no address inside a file. With --json, `segments` lists
    the text in pieces, which end with a sentence or a pause of 2 s. Each has `text`, `language`, and `start` and `end`
    in seconds.

    If a file is cut short, damaged, or left unfinished by its recorder, talk prints what it can read and says what is
    wrong. It cannot notice a cut between two packets of a file that states no length. It reads only the default sound
    track, only the first of two joined WAV or AIFF files, and nothing of an M4A or MP4 that has lost its index.
    """
    if file and last:
        raise click.UsageError("Give --file or --last, not both.")
    if file:
        output.report(_transcribe(file, settings))
    elif last:
        report_last_turn(settings, find_caller())
    else:
        converse(settings, find_caller())


def _transcribe(file: Path, settings: Settings) -> Outcome:
    """Transcribes an audio file. Only a small, ordinary file may go to the service."""
    from talk.service.client import run_file_job
    from talk.service.protocol import TranscribeFile

    # /dev/stdin and its like mean something else in the service.
    is_plain = file != STANDARD_INPUT and file.is_file() and file.absolute().parts[1] not in ("dev", "proc")
    is_small = is_plain and file.stat().st_size < SMALL_FILE_BYTES
    return run_file_job(TranscribeFile(str(file)), settings, is_small)


def report_last_turn(settings: Settings, caller: Caller) -> None:
    """Prints the turn that was last printed for this agent, from the bus, a remote service or this machine."""
    from talk.agents import bus_loop, store
    from talk.service import client

    settings = identified(settings, caller)
    if not settings.uses_mic:
        text = output.printable_message(bus_loop.last_printed(settings))
    elif settings.socket:
        text = client.last_turn(settings)
    else:
        text = store.last_printed(settings.agent)
    if not text:
        raise TalkError(f"{settings.agent} has had no turn yet", "Run `talk listen`.")
    output.report(Outcome("turn", text))
