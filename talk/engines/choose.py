"""The engines that the settings ask for. Each function gets its model onto the disk, and returns a loader for it.

The two steps are apart so that the microphone is closed during a download but open while the models load.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from talk.engines import models
from talk.engines.once import once
from talk.engines.protocols import Chat, Recognizer, Synthesizer, TurnEar
from talk.engines.store import first_available
from talk.settings import Settings
from talk.text.languages import language_code

if TYPE_CHECKING:
    from talk.engines.whisper import Whisper


def recognizer(settings: Settings, unhurried: bool = False) -> Callable[[], Recognizer]:
    def load(folder: Path) -> "Whisper":
        from talk.engines.whisper import Whisper

        return Whisper(folder, language_code(settings.lang), settings.threads, beams=5 if unhurried else 1)

    whisper = models.recognizer_model(settings).loader(load, settings.lang, settings.threads, unhurried)

    @once
    def with_terms() -> Recognizer:
        """The terms belong to one command, so they go around the model that the service keeps."""
        from talk.terms.sources import gather

        if not (terms := gather(settings)):
            return whisper()
        from talk.engines.biased import Biased
        from talk.terms.dictionary import real_words

        return Biased(whisper(), terms, real_words(language_code(settings.lang)))

    return with_terms


def synthesizer(settings: Settings) -> Callable[[], Synthesizer]:
    def load(folder: Path) -> Synthesizer:
        from talk.engines.piper import Piper

        return Piper(folder, settings.speed, settings.threads, settings.seed)

    return models.voice_model(settings).loader(load, settings.speed, settings.threads, settings.seed)


def turn_ear(settings: Settings) -> Callable[[], TurnEar] | None:
    def load(folder: Path) -> TurnEar:
        from talk.engines.smart_turn import SmartTurn

        return SmartTurn(folder, settings.threads)

    model = first_available(models.turn_models(settings), "the words alone will end each turn")
    return model.loader(load, settings.threads) if model else None


def chat(settings: Settings) -> Callable[[], Chat]:
    def connect() -> Chat:
        from talk.engines.openai_chat import OpenAIChat

        return OpenAIChat(settings.chat_url, settings.chat_api_key, settings.chat_model, settings)

    def host(gguf: Path) -> Chat:
        from talk.engines.hosted_chat import HostedChat

        return HostedChat(gguf, settings)

    if settings.chat_url:
        return once(connect)
    if gguf := models.chat_file(settings):
        return once(lambda: host(gguf))
    *preferred, last = models.chat_models(settings)
    model = first_available(preferred, f"using the much smaller {last.name} instead") or last
    return model.loader(lambda folder: host(folder / "model.gguf"))
