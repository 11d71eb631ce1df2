"""The speaker encoder, which turns some speech into an embedding of its voice. The default is WeSpeaker's ResNet34."""

from collections.abc import Callable

from talk.models.cache import EngineCache
from talk.models.sources import existing_file, optional_graph
from talk.models.store import Model
from talk.paths import user_path
from talk.settings.engines import SpeakerIdentitySettings
from talk.stt.recognizer import SpeakerEncoder

REPO = "Wespeaker/wespeaker-voxceleb-resnet34-LM"
GRAPH = "voxceleb_resnet34_LM.onnx"


def models(settings: SpeakerIdentitySettings) -> list[Model]:
    """Returns the published model or the user's own, or none if no encoder is wanted."""
    if settings.listen_to == "anyone" or not settings.speaker_encoder:
        return []
    local = None
    if settings.speaker_encoder_model:
        local = existing_file(user_path(settings.speaker_encoder_model), "Check TALK_SPEAKER_ENCODER_MODEL.")
    return [optional_graph("identity", REPO, GRAPH, local, settings)]


def speaker_encoder_loader(
    settings: SpeakerIdentitySettings, cache: EngineCache
) -> Callable[[], SpeakerEncoder] | None:
    """Returns a function that loads the encoder, or None if it is turned off or cannot be had."""
    model = cache.first_available(models(settings), "other voices will be told from yours by their level alone")
    if not model:
        return None
    from talk.stt.speaker.encoder import OnnxSpeakerEncoder

    return cache.local([model], lambda folders: OnnxSpeakerEncoder(folders[0], settings.threads), settings.threads)
