"""From a command's request to the devices and engines that it needs, or to the reason why it cannot have them."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from talk.agents.request import Request
from talk.agents.roster import with_persona
from talk.errors import TalkError
from talk.jobs import Jobs
from talk.models.cache import EngineCache
from talk.session.resources import SessionResources, find_audio, prepare_for_wake_phrase
from talk.session.user_files import UserFiles, read_user_files
from talk.stt.factory import recognizer_loader
from talk.stt.recognizer import Recognizer, SpeakerEncoder, TurnDetector
from talk.stt.second_pass.reviser import SecondPass, second_pass_for
from talk.stt.smart_turn import turn_detector_loader
from talk.stt.speaker import speaker_encoder_loader
from talk.tts.factory import synthesizer_loader
from talk.tts.synthesizer import Synthesizer


class EngineLoaders(NamedTuple):
    recognizer: Callable[[], Recognizer] | None
    synthesizer: Callable[[], Synthesizer] | None
    turn_detector: Callable[[], TurnDetector] | None
    second_pass: SecondPass | None
    speaker_encoder: Callable[[], SpeakerEncoder] | None

    def loaders(self) -> list[Callable[[], object]]:
        load_second_pass = self.second_pass.load if self.second_pass else None
        engines = (self.recognizer, self.synthesizer, self.turn_detector, self.speaker_encoder, load_second_pass)
        return list(filter(None, engines))


def engine_loaders(request: Request, cache: EngineCache) -> EngineLoaders:
    """Gets the models that the request needs onto the disk, and returns the functions that load them."""
    settings = request.settings
    second_pass = second_pass_for(settings, cache) if request.listens else None
    if request.listens:
        prepare_for_wake_phrase(settings, cache)
    return EngineLoaders(
        recognizer_loader(settings, cache) if request.listens else None,
        synthesizer_loader(settings, cache, request.text) if request.speaks else None,
        turn_detector_loader(settings, cache) if request.listens else None,
        second_pass,
        speaker_encoder_loader(settings, cache) if request.listens else None,
    )


def prepare_request(
    request: Request, jobs: Jobs, cache: EngineCache, files: UserFiles | None = None
) -> SessionResources | None:
    """Finds the devices and engines, and opens none yet. Returns None for a request that only collects what is kept."""
    if request.wants == "kept":
        return None
    settings = with_persona(request.settings)
    audio, absent = find_audio(settings, mic=request.listens)
    if request.speaks and "speaker" in absent:
        raise absent["speaker"]
    if "microphone" in absent:
        raise absent["microphone"]
    if not request.listens and settings.uses_mic:  # it stays closed, unless another agent's command comes to listen
        with suppress(TalkError):
            audio, _ = find_audio(settings)
    files = files or read_user_files(settings)
    loaders = engine_loaders(request._replace(settings=settings), cache)
    return SessionResources(settings, audio, *loaders, jobs, cache, files)
