"""A command's side of the service. Where there can be none, it does the same work itself."""

import time
from collections.abc import Callable, Sequence
from copy import replace
from pathlib import Path
from typing import TYPE_CHECKING

from talk import memory_limit, process
from talk.agents.messages import CommandMessage, Failure, Notice, Result, Sounding
from talk.agents.outcome import Outcome
from talk.agents.request import Request, Taken
from talk.cancel import NEVER, Cancel
from talk.errors import NoDevice, TalkError
from talk.notices import notice
from talk.paths import runtime_path
from talk.service import environment_hints, protocol
from talk.service.exchange import Exchange, ServiceDied
from talk.service.reach import reach
from talk.settings import Settings

if TYPE_CHECKING:
    from talk.session.audio_session import Observer
    from talk.session.controls import Control

Deliver = Callable[[Outcome], Taken | None]  # it says which turns it has passed on; None is all
OnSound = Callable[[str, str], None]  # it gets the voice and the language


def converse(
    request: Request,
    deliver: Deliver,
    on_sound: OnSound = lambda voice, lang: None,
    observers: Sequence[Observer] = (),
    cancel: Cancel = NEVER,
) -> None:
    """`deliver` passes the outcome on, and only then are its turns given up."""
    request = request._replace(began=min(request.began, time.time()))
    settings = request.settings
    receive = _receiver(deliver, on_sound)
    fields = {name: value for name, value in request._asdict().items() if name != "settings"}
    exchange = Exchange(protocol.Converse(**fields), settings, receive, cancel)
    needs_terminal = bool(observers) or settings.push_to_talk
    environment_hints.refuse_if_user_is_elsewhere(settings)
    try:
        if needs_terminal or not exchange.run():
            if request.effect == "changes" and settings.service and _service_is_there():
                raise ServiceDied  # it has the microphone, so nobody else can tell whether the user is speaking
            _converse_in_process(request, exchange, receive, observers, cancel)
    except ServiceDied:
        raise _died(_cut_off_turns(settings)) from None
    except NoDevice as error:
        raise NoDevice(error.cause, environment_hints.for_no_audio() or error.remedy) from None


def _service_is_there() -> bool:
    channel = reach()
    if channel:
        channel.close()
    return channel is not None


def _converse_in_process(
    request: Request,
    exchange: Exchange,
    receive: Callable[[CommandMessage], Taken | None],
    observers: Sequence[Observer],
    cancel: Cancel,
) -> None:
    memory_limit.require(memory_limit.FOR_A_FILE if request.wants == "kept" else memory_limit.FOR_THE_DEVICES)
    from talk.agents.in_process import run_in_process
    from talk.agents.prepare import prepare_request
    from talk.jobs import Jobs
    from talk.models.cache import EngineCache

    resources = prepare_request(request, Jobs(), EngineCache())
    if request.settings.stay and request.wants == "turn":
        notice("there is no service to keep the microphone open, so it closes between commands.")
    run_in_process(request._replace(settings=exchange.settings), resources, receive, observers, cancel)


def run_file_job(job: protocol.FileJob, settings: Settings, is_small: bool) -> Outcome:
    """A large job gains little from warm models, and in the command's own process it ends when that is killed."""
    if is_small and not (settings.socket or environment_hints.in_sandbox()):
        outcome = _ask(job._replace(file=str(Path(job.file).absolute())), settings)
        if outcome:
            return outcome
    memory_limit.require(memory_limit.FOR_A_FILE)
    process.lower_priority()
    from talk.models.cache import EngineCache
    from talk.service import file_jobs

    return file_jobs.run(job, settings, EngineCache())


def load_models(settings: Settings) -> bool:
    """Starts the service if need be. False if it cannot run here."""
    return _ask(protocol.LoadModels(), replace(settings, service=True)) is not None


def last_turn(settings: Settings) -> str:
    outcome = _ask(protocol.AskLastTurn(), settings)
    return outcome.text if outcome else ""


def send_control(settings: Settings, control: Control) -> None:
    _ask(protocol.GiveControl(control), settings)


def _ask(action: protocol.Action, settings: Settings) -> Outcome | None:
    outcomes: list[Outcome] = []
    try:
        Exchange(action, settings, _receiver(outcomes.append)).run()
    except ServiceDied:
        raise _died([]) from None
    return outcomes[0] if outcomes else None


def _receiver(
    deliver: Deliver, on_sound: OnSound = lambda voice, lang: None
) -> Callable[[CommandMessage], Taken | None]:
    def receive(message: CommandMessage) -> Taken | None:
        match message:
            case Failure():
                raise message.exception()
            case Notice(text):
                notice(text)
            case Sounding(voice, lang):
                on_sound(voice, lang)
            case Result(outcome):
                return deliver(outcome) or "all"
        return None

    return receive


def _cut_off_turns(settings: Settings) -> list[str]:
    """Returns advice on how to transcribe any turn that the user was saying to this agent when the service died."""
    if settings.socket:
        return []
    from talk.archive import store as archive

    folder = archive.session_folder(settings)
    return [f"When it did, {archive.how_to_transcribe(clip)}" for clip in archive.recover(folder.parent, folder.name)]


def _died(advice: list[str]) -> TalkError:
    again = f"Run the command again. Its log is {runtime_path() / 'service.log'}."
    return TalkError("the service died or has stalled", " ".join([*advice, again]))
