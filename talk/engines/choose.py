"""The engines that the settings ask for. Each function gets its model onto the disk, and returns a loader for it.

The two steps are apart so that the microphone is closed during a download but open while the models load.
"""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from talk.assistant.chat.protocol import Chat
from talk.engines import catalog, models
from talk.errors import TalkError
from talk.models.cache import shelf
from talk.models.store import first_available
from talk.net.remote import warm
from talk.notices import notice
from talk.once import once
from talk.settings import Settings
from talk.settings.engines import Engines
from talk.stt.fallback import FallbackRecognizer
from talk.stt.recognizer import Recognizer, TurnDetector
from talk.text.language_detection import languages_in
from talk.text.languages import language_code, only_language
from talk.tts.fallback import FallbackSynthesizer
from talk.tts.multilingual import MultilingualSynthesizer
from talk.tts.synthesizer import Synthesizer

if TYPE_CHECKING:
    from talk.stt.whisper.decoding import Whisper

_SHARED = ("lang", "languages", "voice", "speed", "stt_model", "proxy", "no_proxy", "certificates")
_CONNECTION = attrgetter(*_SHARED, *(each.name for each in fields(Engines)))


def recognizer(settings: Settings, beam_search: bool = False) -> Callable[[], Recognizer]:
    loaders = {each.stt: one_recognizer(each, beam_search) for each in catalog.recognizers(settings)}
    return once(lambda: FallbackRecognizer(loaders)) if len(loaders) > 1 else loaders.popitem()[1]


def synthesizer(settings: Settings, text: str = "") -> Callable[[], Synthesizer]:
    """With the `text`, the voices for its languages are got now too."""
    loaders = {each.tts: one_synthesizer(each, text) for each in catalog.synthesizers(settings)}
    return once(lambda: FallbackSynthesizer(loaders)) if len(loaders) > 1 else loaders.popitem()[1]


def voice_name(settings: Settings) -> str:
    first = catalog.synthesizers(settings)[0]
    named = first.voice or (first.tts in ("piper", "kokoro") and models.voice_models(first)[0].name)
    return Path(named or first.tts).name


def connect_voice(settings: Settings) -> list[Synthesizer]:
    """Ahead of need, if it is behind a socket."""
    first = catalog.synthesizers(settings)[0]
    return [] if catalog.SYNTHESIZERS[first.tts].where == "in process" else [one_synthesizer(first)()]


def one_recognizer(settings: Settings, beam_search: bool = False) -> Callable[[], Recognizer]:
    """For one engine's settings, as the catalog narrows them."""
    engine = catalog.RECOGNIZERS[settings.stt]
    if not engine.models:
        return once(lambda: _from_settings(engine, settings, _shared_terms(settings, engine)))
    if settings.stt == "whisper":
        return _whisper(settings, beam_search)
    (model,) = engine.needs(settings)
    return model.loader(lambda folder: engine.imported()(folder, settings.threads), settings.threads)


def one_synthesizer(settings: Settings, text: str = "") -> Callable[[], Synthesizer]:
    """Likewise."""
    engine = catalog.SYNTHESIZERS[settings.tts]
    if not engine.models:
        return once(lambda: _from_settings(engine, settings))
    usual, language = _in_process(settings), language_code(settings.lang)
    if only_language(settings.languages):
        return usual
    other = cache(partial(_other_voice, settings))
    for each in languages_in(text, settings.languages) - {language, language_code(Path(settings.voice).name)}:
        other(each)
    return once(lambda: MultilingualSynthesizer(usual(), language, other))


def _from_settings(engine: catalog.Engine, settings: Settings, *terms: tuple[str, ...]) -> Any:
    """The service keeps it, and with it its connections, for every command that would make the same."""
    key = (_CONNECTION(settings), engine, terms)
    connected = shelf.keep("connection", key, once(lambda: engine.imported()(settings, *terms)))()
    warm(connected)
    return connected


def _shared_terms(settings: Settings, engine: catalog.Engine) -> tuple[str, ...]:
    from talk.stt.terms.sources import gather

    if engine.where != "cloud":
        return ()  # Parakeet's server has no use for them
    asked = replace(settings, repository_words=settings.share_repository_words)
    return tuple(dict.fromkeys(term.spelling for term in gather(asked)))


def _whisper(settings: Settings, beam_search: bool) -> Callable[[], Recognizer]:
    def load(folder: Path) -> Whisper:
        from talk.stt.whisper.decoding import Whisper

        return Whisper(folder, language_code(settings.lang), settings.threads, beam_search, settings.languages)

    options = (settings.lang, settings.languages, settings.threads, beam_search)
    whisper = models.recognizer_model(settings).loader(load, *options)

    @once
    def with_terms() -> Recognizer:
        """The terms belong to one command, so they go around the model that the service keeps."""
        from talk.stt.terms.sources import gather

        if not (terms := gather(settings)):
            return whisper()
        from talk.stt.terms.dictionary import real_words
        from talk.stt.whisper.biasing import BiasedWhisper

        return BiasedWhisper(whisper(), terms, real_words(language_code(settings.lang)))

    return with_terms


def _in_process(settings: Settings) -> Callable[[], Synthesizer]:
    *speakers, model = models.voice_models(settings)
    folders, speed, threads = [each.prepare() for each in speakers], settings.speed, settings.threads

    def load(folder: Path) -> Any:
        made = catalog.SYNTHESIZERS[settings.tts].imported()
        if settings.tts == "kokoro":
            return made(folder, folders[0] / "style.bin", models.kokoro_voice(settings)[1], speed, threads)
        if settings.tts == "pocket":
            return made(language_code(settings.lang), settings.voice, speed)
        return made(folder, speed, threads, settings.seed)

    return model.loader(load, *folders, settings.tts == "pocket" and settings.voice, speed, threads, settings.seed)


def _other_voice(settings: Settings, language: str) -> Callable[[], Synthesizer] | None:
    """None where there is no such voice to be had: the usual one then does what it can."""
    settings = models.in_language(settings, language)
    try:
        needed = [replace(model, optional=True) for model in models.voice_models(settings)]
    except TalkError as error:
        notice(f"{error.cause}; the usual voice reads that language.")
        return None
    otherwise, pull = "the usual voice reads that language", f"talk models pull --tts {settings.tts} --lang {language}"
    return _in_process(settings) if all(first_available([model], otherwise, pull) for model in needed) else None


def turn_detector(settings: Settings) -> Callable[[], TurnDetector] | None:
    def load(folder: Path) -> TurnDetector:
        from talk.stt.smart_turn import SmartTurn

        return SmartTurn(folder, settings.threads)

    model = first_available(models.turn_models(settings), "the words alone will end each turn")
    return model.loader(load, settings.threads) if model else None


def chat(settings: Settings) -> Callable[[], Chat]:
    def connect() -> Chat:
        from talk.assistant.chat.openai import OpenAIChat

        return OpenAIChat(settings.chat_url, settings.chat_api_key, settings.chat_model, settings)

    def host(gguf: Path) -> Chat:
        from talk.assistant.chat.llama_cpp import HostedChat

        return HostedChat(gguf, settings)

    if settings.chat_url:
        return once(connect)
    if gguf := models.chat_file(settings):
        return once(lambda: host(gguf))
    *preferred, last = models.chat_models(settings)
    model = first_available(preferred, f"using the much smaller {last.name} instead") or last
    return model.loader(lambda folder: host(folder / "model.gguf"))
