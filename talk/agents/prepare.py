"""From a request to the stage that it needs, or to the reason why it cannot have one."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from talk.agents.request import Request
from talk.engines import choose
from talk.errors import TalkError
from talk.jobs import Jobs
from talk.models.cache import shelf
from talk.session.resources import SessionResources, find_audio
from talk.session.user_files import UserFiles, read_user_files
from talk.settings import Settings
from talk.stt.recognizer import Recognizer, TurnDetector
from talk.tts.synthesizer import Synthesizer


class Engines(NamedTuple):
    recognizer: Callable[[], Recognizer] | None
    synthesizer: Callable[[], Synthesizer] | None
    turn_detector: Callable[[], TurnDetector] | None


def engines_for(settings: Settings, listens: bool, text: str) -> Engines:
    """Getting these fetches any model that is missing."""
    return Engines(
        choose.recognizer(settings) if listens else None,
        choose.synthesizer(settings, text) if text and not settings.silent else None,
        choose.turn_detector(settings) if listens else None,
    )


def stage_for(request: Request, jobs: Jobs, files: UserFiles | None = None) -> SessionResources | None:
    """Fetches any model that is missing, but opens and loads nothing."""
    settings, listens = request.settings, request.wants != "nothing"
    if request.wants == "kept":
        return None
    audio, absent = find_audio(settings, mic=listens)
    if request.text and not settings.silent and "speaker" in absent:
        raise absent["speaker"]
    if "microphone" in absent:
        raise absent["microphone"]
    if not listens and settings.uses_mic:  # it stays closed, unless another agent's command comes to listen
        with suppress(TalkError):
            audio, _ = find_audio(settings)
    files = files or read_user_files(settings)
    if listens and not request.text and shelf.in_service:  # the answer to this turn is likely to be spoken
        jobs.start(None, lambda _: choose.connect_voice(settings), on_error=lambda _: None)
    return SessionResources(
        settings, audio, **engines_for(settings, listens, request.text)._asdict(), jobs=jobs, files=files
    )
