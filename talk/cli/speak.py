"""`talk speak` says a text and listens for the answer, or writes the speech to a file."""

import os
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import click

from talk.agents.identity import Caller
from talk.cancel import NEVER, Cancel
from talk.cli import output
from talk.cli.conversation import converse
from talk.cli.options import AGENT_SESSION, DEVICES, FILE, HEARING, SPEAKING, Command, with_settings
from talk.cli.text_argument import TakesText, given_text
from talk.errors import TalkError
from talk.hosts.detection import find_caller
from talk.settings import Settings

SMALL_TEXT_CHARACTERS = 1000
SCAN_STEP_CHARACTERS = 500


def _handling_pause_and_resume(command: Command) -> Command:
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
@_handling_pause_and_resume
@with_settings("auto_listen", AGENT_SESSION, SPEAKING, DEVICES, HEARING)
def speak(settings: Settings, text: tuple[str, ...], file: Path | None, as_json: bool) -> None:
    """Say TEXT, then listen and print the answer.

    With `-`, the text is read from standard input as UTF-8. Put `--` before a text that is just a flag. The microphone
    is open while it speaks, so that you can interrupt. -o replaces an existing file only if that holds audio.

    If the command is killed, its speech stops. The same text within two minutes counts as a retry: it goes on from the
    clause that was cut, or only listens if all was said.

    The text may hold speech tags, such as `[sigh]`, `<short pause>`, `<whisper>some words</whisper>` or `[warmly]`.
    Words in square brackets are a tag only if they name a sound or a manner, such as `[in a low voice]`, and a manner
    lasts to the end of its sentence. `xai` performs its own tags, and `google` performs sounds and any style given in
    English. `qwen`, `qwen3-mlx` and OpenAI's `gpt-` models take a style as an instruction. Other engines leave the tags
    out.
    """
    if file:
        _write_speech(_speakable(given_text(text)), file, settings)
    else:
        say(settings, find_caller(), given_text(text))


def say(settings: Settings, caller: Caller, text: str, cancel: Cancel = NEVER) -> None:
    """Says the text and, unless the settings say otherwise, prints the answer."""
    if not settings.silent:  # or the text only goes to the bus, and need not be speakable
        text = _speakable(text)
    converse(settings, caller, text, settings.auto_listen, cancel)


def _write_speech(text: str, file: Path, settings: Settings) -> None:
    """Synthesizes the text into the file. Only a short text may go to the service."""
    from talk.service.client import run_file_job
    from talk.service.protocol import WriteSpeech

    # A seed repeats a run only in a model that is loaded anew.
    is_small = len(text) < SMALL_TEXT_CHARACTERS and settings.seed is None
    outcome = run_file_job(WriteSpeech(str(file), text), settings, is_small)
    _apply_umask(file)
    output.report(outcome)


def _apply_umask(file: Path) -> None:
    """Gives the file the permissions that this command would have. The service makes every file private."""
    umask = os.umask(0o077)  # it can only be read by setting it
    os.umask(umask)
    with suppress(OSError):  # some file systems have no modes
        file.chmod(0o666 & ~umask)


def _speakable(text: str) -> str:
    """Returns the text, and raises if a voice would say none of it."""
    if not _has_words_to_say(text):
        raise TalkError("there are no words to say", "Give a text that has more than marks and symbols.")
    return text


def _has_words_to_say(text: str) -> bool:
    if text[0].isalnum():  # as nearly always, which saves importing the rules
        return True
    from talk.text.normalize import speakable
    from talk.text.sentences import Splitter

    splitter = Splitter()
    # Only as far as the first word, so that a long text starts as soon as a short one.
    for start in range(0, len(text), SCAN_STEP_CHARACTERS):
        chunks = splitter.feed(text[start : start + SCAN_STEP_CHARACTERS])
        if any(map(speakable, chunks)):
            return True
    return any(map(speakable, splitter.finish()))
