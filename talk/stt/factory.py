"""Makes the recognizer that the settings ask for."""

from collections.abc import Callable
from copy import replace

from talk.models.cache import EngineCache
from talk.models.store import Model
from talk.once import once
from talk.settings import Settings
from talk.stt.fallback import FallbackRecognizer
from talk.stt.recognizer import Recognizer, RecognizerInputs
from talk.stt.registry import RecognizerChoice, chosen_recognizers


def recognizer_loader(settings: Settings, cache: EngineCache, is_for_files: bool = False) -> Callable[[], Recognizer]:
    """Gets any model onto the disk now. The function returned loads the recognizer, once."""
    loaders = {choice.name: choice_loader(choice, cache, is_for_files) for choice in chosen_recognizers(settings)}
    if len(loaders) == 1:
        (only_loader,) = loaders.values()
        return only_loader
    return once(lambda: FallbackRecognizer(loaders))


def choice_loader(choice: RecognizerChoice, cache: EngineCache, is_for_files: bool = False) -> Callable[[], Recognizer]:
    """Gets one listed recognizer's model onto the disk now. The function returned loads that recognizer, once."""
    load = unbiased_loader(choice, cache, is_for_files)
    # The terms belong to one command, so they go around the engine that the cache keeps.
    return once(lambda: load().with_terms(choice.settings))


def unbiased_loader(choice: RecognizerChoice, cache: EngineCache, is_for_files: bool) -> Callable[[], Recognizer]:
    """Like `choice_loader`, for the engine whose text is not corrected."""
    if choice.entry.where != "in process":
        return lambda: _connect(choice, cache)
    engine = choice.entry.engine()
    settings = choice.settings.part(engine.settings)
    return cache.local(
        engine.models(settings),
        lambda folders: engine.create(settings, RecognizerInputs(folders, is_for_files=is_for_files)),
        key=(settings, is_for_files),
    )


def recognizer_models(choice: RecognizerChoice) -> list[Model]:
    """Returns the models that must be on the disk for this recognizer."""
    if choice.entry.where != "in process":
        return []
    return choice.entry.engine().models(choice.settings)


def _connect(choice: RecognizerChoice, cache: EngineCache) -> Recognizer:
    """Returns a recognizer that is behind a socket, and has it begin to connect."""
    engine = choice.entry.engine()
    settings = choice.settings.part(engine.settings)
    inputs = RecognizerInputs(terms=_terms_to_send(choice))
    recognizer = cache.remote(lambda: engine.create(settings, inputs), key=(choice.name, settings, inputs))
    recognizer.warm()
    return recognizer


def _terms_to_send(choice: RecognizerChoice) -> tuple[str, ...]:
    """Returns the terms for a server. Names from the repository stay on this machine unless the user shares them."""
    from talk.stt.terms.sources import gather

    if choice.entry.where != "cloud":
        return ()  # Parakeet's server has no use for them
    allowed = replace(choice.settings, repository_words=choice.settings.share_repository_words)
    return tuple(dict.fromkeys(term.spelling for term in gather(allowed)))
