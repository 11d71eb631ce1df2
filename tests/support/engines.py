"""The real engines, and settings written as users write them."""

from copy import replace

from talk.models.cache import EngineCache
from talk.settings import SPECS
from talk.settings.lists import Items
from talk.stt.factory import recognizer_loader
from talk.tts.factory import synthesizer_loader


def configured(settings, **values):
    """Those settings with these changed. A list may be given as text, as in a variable."""
    for name, value in values.items():
        if name in SPECS and isinstance(SPECS[name].type, Items):
            values[name] = SPECS[name].type.convert(value, None, None)
    return replace(settings, **values)


def recognizer(settings, is_for_files=False):
    return recognizer_loader(settings, EngineCache(), is_for_files)


def synthesizer(settings):
    return synthesizer_loader(settings, EngineCache())
