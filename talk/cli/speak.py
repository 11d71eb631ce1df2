import os
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import click

from talk.cli import output
from talk.cli.conversation import converse
from talk.cli.options import CALLING, DEVICES, FILE, HEARING, SPEAKING, Command, with_settings
from talk.cli.text_argument import TakesText, given_text
from talk.errors import TalkError
from talk.settings import Settings

SMALL_TEXT = 1000


def _or_control(command: Command) -> Command:
    """Serves --pause and --resume before the settings are read, as they must work whatever those are."""

    @wraps(command)
    def run(pause: bool, resume: bool, **given: Any) -> None:
        if not (pause or resume):
            command(**given)
            return
        if given["text"] or given["file"] or (pause and resume):
            raise click.UsageError("--pause and --resume each stand alone.")
        from talk.cli.controls import give

        give("pause" if pause else "resume")

    return run


@click.command(cls=TakesText)
@click.argument("text", nargs=-1)
@click.option("-o", "--output", "file", type=FILE, metavar="FILE", help="Write a .wav, .flac or .opus file instead.")
@click.option("--pause", is_flag=True, help="Pause whatever is being said, by any command.")
@click.option("--resume", is_flag=True, help="Go on with it.")
@output.json_option
@_or_control
@with_settings("auto_listen", CALLING, SPEAKING, DEVICES, HEARING)
def speak(settings: Settings, text: tuple[str, ...], file: Path | None, as_json: bool) -> None:
    """Say TEXT, then listen and print the answer.

    With `-`, the text is read from standard input. Put `--` before a text that is just a flag.
    """
    if file:
        from talk.service.client import run_file_job
        from talk.service.protocol import WriteSpeech

        said = _speakable(text)
        # A seed repeats a run only in a model that is loaded anew.
        is_small = len(said) < SMALL_TEXT and settings.seed is None
        outcome = run_file_job(WriteSpeech(str(file), said), settings, is_small)
        _apply_umask(file)
        output.report(outcome)
    else:
        is_heard = not settings.silent
        converse(settings, _speakable(text) if is_heard else given_text(text), settings.auto_listen)


def _apply_umask(file: Path) -> None:
    """The service makes every file private, but this one is the command's."""
    umask = os.umask(0o077)
    os.umask(umask)
    with suppress(OSError):  # some file systems have no modes
        file.chmod(0o666 & ~umask)


def _speakable(arguments: tuple[str, ...]) -> str:
    text = given_text(arguments)
    if text[0].isalnum():  # as nearly always, which saves importing the rules
        return text
    from talk.text.normalize import speakable
    from talk.text.sentences import Splitter

    splitter = Splitter()
    # Only as far as the first word, so that a long text starts as soon as a short one.
    parts = (splitter.feed(text[at : at + 500]) for at in range(0, len(text), 500))
    if not any(speakable(piece) for part in parts for piece in part) and not any(map(speakable, splitter.finish())):
        raise TalkError("there are no words to say", "Give them as an argument, or `-` to read standard input.")
    return text
