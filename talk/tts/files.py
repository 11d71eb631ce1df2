"""Writes speech to a file, for `speak -o`."""

from collections.abc import Callable
from pathlib import Path

from talk.audio.files import audio_writer, check_output
from talk.models.cache import EngineCache
from talk.settings import Settings
from talk.text.sentences import Splitter
from talk.tts.factory import synthesizer_loader
from talk.tts.plan import SynthesisPlan
from talk.tts.render import render
from talk.tts.synthesizer import NEVER_DUE


def write_speech(
    text: str, path: Path, settings: Settings, cache: EngineCache, give_way: Callable[[], None] | None = None
) -> None:
    """Synthesizes the text into an audio file.

    With `give_way`, the file shares the machine with a conversation: it is called before each chunk.
    """
    check_output(path)
    load_synthesizer = synthesizer_loader(settings, cache, text)
    synthesizer = load_synthesizer()
    splitter = Splitter()
    chunks = splitter.feed(text) + splitter.finish()
    plan = SynthesisPlan(chunks, settings.lang, settings.languages, line_ends=splitter.line_ends)
    try:
        with audio_writer(path, synthesizer.rate) as write:
            index = 0
            while index < len(chunks):
                if give_way:
                    give_way()
                plan.run_ahead(synthesizer, index, NEVER_DUE)
                chunk = plan.gathered(index, synthesizer.gathers_characters)
                index += len(chunk.texts)
                if chunk.text:
                    chunk.speeches(synthesizer, NEVER_DUE)
                    for speech in render(synthesizer, chunk, synthesizer.rate, settings.fade_ms):
                        write(speech.samples)
    finally:
        plan.cancel.request()
