import sys
from pathlib import Path

import click

from talk.cli import output
from talk.cli.options import DEVICES, HEARING, SPEAKING, watchers, with_settings
from talk.errors import TalkError
from talk.settings import Settings
from talk.text.speakable import speakable

MOST_CHARACTERS = 1_000_000


@click.command()
@click.argument("text", nargs=-1)
@click.option("-o", "--output", "file", type=Path, metavar="FILE", help="Write a .wav, .flac or .opus file instead.")
@output.json_option
@with_settings("auto_listen", SPEAKING, DEVICES, HEARING)
def speak(settings: Settings, text: tuple[str, ...], file: Path | None, as_json: bool) -> None:
    """Say TEXT, then listen and print the answer.

    With `-`, the text is read from standard input. Put `--` before a text that starts with a dash.
    """
    said = _checked(text)

    from talk.session.exchange import Outcome, exchange, write_speech
    from talk.session.farewell import farewell_due, remember_ending
    from talk.session.stage import Stage, find_audio

    if file:
        write_speech(said, file, settings)
        output.report(Outcome("written"))
        return
    is_farewell = settings.auto_listen and farewell_due()
    audio, absent = find_audio(settings, mic=settings.auto_listen and not is_farewell)
    if "speaker" in absent:
        raise TalkError(absent["speaker"].cause, "Connect one, or write the speech to a file with -o.")
    result = exchange(Stage.with_engines(settings, audio), said, watchers(settings))
    if "microphone" in absent:
        raise TalkError(f"the text was spoken, but {absent['microphone'].cause}", "Connect one, or use --no-listen.")
    if settings.auto_listen:
        remember_ending(result)
    output.report(Outcome("ended", reason="stop phrase") if is_farewell else result)


def _checked(arguments: tuple[str, ...]) -> str:
    text = " ".join(arguments)
    if sys.stdin and (text == "-" or not (arguments or sys.stdin.isatty())):
        try:
            text = sys.stdin.read(MOST_CHARACTERS + 1)
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:  # as in UTF-16
            raise TalkError("standard input is not UTF-8 text", "Convert it to UTF-8.")
    if len(text) > MOST_CHARACTERS:
        raise TalkError(f"the text is over {MOST_CHARACTERS:,} characters long", "Say it in parts.")
    if not any(map(speakable, text.splitlines())):
        raise TalkError("there are no words to say", "Give them as an argument, or `-` to read standard input.")
    return text
