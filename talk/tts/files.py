"""`speak -o`: speech into a file."""

import math
from pathlib import Path

from talk.audio.files import audio_writer, check_output
from talk.engines import choose
from talk.settings import Settings
from talk.text.sentences import split
from talk.tts.plan import SynthesisPlan
from talk.tts.render import render


def write_speech(text: str, path: Path, settings: Settings) -> None:
    check_output(path)
    synthesizer, pieces = choose.synthesizer(settings, text)(), split(text)
    script = SynthesisPlan(pieces, settings.lang, settings.languages)
    try:
        with audio_writer(path, synthesizer.rate) as write:
            for index in range(len(pieces)):
                script.run_ahead(synthesizer, index, due_s=math.inf)  # nobody is waiting to hear it
                if script[index].text:
                    for speech in render(synthesizer, script[index], synthesizer.rate, settings.fade_ms):
                        write(speech.samples)
    finally:
        script.cancel.request()
