"""The engines that each action needs."""

from collections.abc import Callable

from talk.agents.prepare import engine_loaders
from talk.agents.request import Request
from talk.models.cache import EngineCache
from talk.service.protocol import Action, Converse, TranscribeFile, WriteSpeech
from talk.settings import Settings
from talk.stt.factory import recognizer_loader
from talk.tts.factory import synthesizer_loader


def needed_engines(action: Action, settings: Settings, cache: EngineCache) -> list[Callable[[], object]]:
    """Gets their models onto the disk, and returns the functions that load them."""
    match action:
        case TranscribeFile():
            return [recognizer_loader(settings, cache)]
        case WriteSpeech(text=text):
            return [synthesizer_loader(settings, cache, text)]
        case Converse(text, wants):
            request = Request(settings, text, "nothing" if wants == "nothing" else "turn")
            return engine_loaders(request, cache).loaders()
    return [*engine_loaders(Request(settings), cache).loaders(), synthesizer_loader(settings, cache)]
