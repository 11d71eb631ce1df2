"""The real engines, and settings written as users write them."""

from copy import replace
from unittest.mock import patch

from talk.models import onnx_runtime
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


def remembering(load):
    """Loads a voice that computes each text only once. All of talk's own code still runs each time."""
    load_graph = onnx_runtime._load
    with patch.object(onnx_runtime, "_load", lambda *arguments: RememberingGraph(load_graph(*arguments))):
        return load()


class RememberingGraph:
    def __init__(self, graph):
        self._graph = graph
        self._results = {}

    def __getattr__(self, name):
        return getattr(self._graph, name)

    def run(self, outputs, feed):
        key = tuple((name, tensor.shape, tensor.tobytes()) for name, tensor in feed.items())
        if key not in self._results:
            self._results[key] = self._graph.run(outputs, feed)
        return [tensor.copy() for tensor in self._results[key]]
