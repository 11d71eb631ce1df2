"""Smart Turn: judges by its intonation whether speech has come to an end."""

from collections.abc import Callable

from talk.models.cache import EngineCache
from talk.models.sources import existing_file, optional_graph
from talk.models.store import Model
from talk.paths import user_path
from talk.settings.engines import SmartTurnSettings
from talk.stt.recognizer import TurnDetector

REPO = "pipecat-ai/smart-turn-v3"
GRAPH = "smart-turn-v3.2-cpu.onnx"


def models(settings: SmartTurnSettings) -> list[Model]:
    """Returns the published model or the user's own, or none if Smart Turn is turned off."""
    if not settings.smart_turn:
        return []
    local = None
    if settings.smart_turn_model:
        local = existing_file(user_path(settings.smart_turn_model), "Check TALK_SMART_TURN_MODEL.")
    return [optional_graph("turn", REPO, GRAPH, local, settings)]


def turn_detector_loader(settings: SmartTurnSettings, cache: EngineCache) -> Callable[[], TurnDetector] | None:
    """Returns a function that loads the detector, or None if it is turned off or cannot be had."""
    model = cache.first_available(models(settings), "the words alone will end each turn")
    if not model:
        return None
    from talk.stt.smart_turn.detector import SmartTurn

    return cache.local([model], lambda folders: SmartTurn(folders[0], settings.threads), settings.threads)
