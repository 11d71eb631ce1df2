"""Makes the synthesizer that the settings ask for."""

import functools
from collections.abc import Callable
from copy import replace
from pathlib import Path

from talk.errors import TalkError
from talk.models.cache import EngineCache
from talk.models.store import Model
from talk.notices import notice
from talk.once import once
from talk.settings import Settings
from talk.text.language_detection import languages_in
from talk.text.languages import language_code, only_language
from talk.tts.registry import VoiceChoice, chosen_voices
from talk.tts.synthesizer import Synthesizer


def synthesizer_loader(settings: Settings, cache: EngineCache, text: str = "") -> Callable[[], Synthesizer]:
    """Returns a function that loads the synthesizer, once.

    Any model is put on the disk now, also for the languages of the `text`.
    """
    loaders = {choice.name: choice_loader(choice, cache, text) for choice in chosen_voices(settings)}
    if len(loaders) == 1:
        (only_loader,) = loaders.values()
        return only_loader
    from talk.tts.fallback import FallbackSynthesizer

    return once(lambda: FallbackSynthesizer(loaders))


def choice_loader(choice: VoiceChoice, cache: EngineCache, text: str = "") -> Callable[[], Synthesizer]:
    """Returns a function that loads one of the listed engines, once. Its models are put on the disk now."""
    if choice.entry.where != "in process":
        return once(lambda: _connect(choice, cache))
    settings = choice.settings
    load_usual = _local_loader(choice, cache)
    if only_language(settings.languages):
        return load_usual
    usual_language = language_code(settings.lang)
    voice_language = language_code(Path(settings.voice).name)
    loader_for = functools.cache(lambda language: _other_language_loader(choice.in_language(language), cache))
    for language in languages_in(text, settings.languages) - {usual_language, voice_language}:
        loader_for(language)  # which puts its voice on the disk
    from talk.tts.multilingual import MultilingualSynthesizer

    return once(lambda: MultilingualSynthesizer(load_usual(), usual_language, loader_for))


def voice_models(choice: VoiceChoice) -> list[Model]:
    """Returns the models that must be on the disk for the engine."""
    if choice.entry.where != "in process":
        return []
    return choice.entry.engine().models(choice.settings)


def voice_name(settings: Settings) -> str:
    """Returns the name of the voice that speaks, as the bus gives it."""
    first = chosen_voices(settings)[0]
    name = first.settings.voice
    if not name and first.name in ("piper", "kokoro"):
        name = voice_models(first)[0].name
    return Path(name or first.name).name


def connect_ahead(settings: Settings, cache: EngineCache) -> None:
    """Opens the connection to the voice engine before it is needed, if that is behind a socket."""
    first = chosen_voices(settings)[0]
    if first.entry.where != "in process":
        _connect(first, cache)


def _connect(choice: VoiceChoice, cache: EngineCache) -> Synthesizer:
    """Returns the synthesizer of an engine that is behind a socket, and begins to open its connection."""
    engine = choice.entry.engine()
    settings = choice.settings.part(engine.settings)
    synthesizer = cache.remote(lambda: engine.create(settings, ()), key=(choice.name, settings))
    synthesizer.warm()
    return synthesizer


def _local_loader(choice: VoiceChoice, cache: EngineCache) -> Callable[[], Synthesizer]:
    engine = choice.entry.engine()
    settings = choice.settings.part(engine.settings)
    return cache.local(engine.models(settings), lambda folders: engine.create(settings, folders), key=settings)


def _other_language_loader(choice: VoiceChoice, cache: EngineCache) -> Callable[[], Synthesizer] | None:
    """Returns a loader for another language's voice, or None if there is none: the usual one then does what it can."""
    otherwise = "the usual voice reads that language"
    try:
        models = voice_models(choice)
    except TalkError as error:
        notice(f"{error.cause}; {otherwise}.")
        return None
    pull = f"talk models pull --tts {choice.name} --lang {choice.settings.lang}"
    for model in models:
        if not cache.first_available([replace(model, optional=True)], otherwise, pull):
            return None
    return _local_loader(choice, cache)
