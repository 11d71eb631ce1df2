"""From a request to the stage that it needs, or to the reason why it cannot have one."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from talk.calls.request import Request
from talk.engines import choose
from talk.engines.protocols import Recognizer, Synthesizer, TurnEar
from talk.engines.shelf import shelf
from talk.errors import TalkError
from talk.session.jobs import Jobs
from talk.session.stage import Stage, find_audio
from talk.session.user_files import UserFiles, read_user_files
from talk.settings import Settings


class Engines(NamedTuple):
    recognizer: Callable[[], Recognizer] | None
    synthesizer: Callable[[], Synthesizer] | None
    turn_ear: Callable[[], TurnEar] | None


def engines_for(settings: Settings, listens: bool, text: str) -> Engines:
    """Getting these fetches any model that is missing."""
    return Engines(
        choose.recognizer(settings) if listens else None,
        choose.synthesizer(settings, text) if text and not settings.silent else None,
        choose.turn_ear(settings) if listens else None,
    )


def stage_for(request: Request, jobs: Jobs, files: UserFiles | None = None) -> Stage | None:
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
    return Stage(settings, audio, **engines_for(settings, listens, request.text)._asdict(), jobs=jobs, files=files)
