"""`speak -o`: speech into a file."""

from pathlib import Path

from talk.audio.files import audio_writer, check_output
from talk.engines import choose
from talk.session.voicing import voiced
from talk.settings import Settings
from talk.text.sentences import split
from talk.text.speakable import speakable


def write_speech(text: str, path: Path, settings: Settings) -> None:
    check_output(path)
    synthesizer = choose.synthesizer(settings)()
    with audio_writer(path, synthesizer.rate) as write:
        previous = ""
        for piece in filter(None, (speakable(each, settings.lang) for each in split(text))):
            for speech in voiced(synthesizer, piece, previous, synthesizer.rate, settings.fade_ms):
                write(speech.samples)
            previous = piece
