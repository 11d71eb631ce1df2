"""A command's side of the service. Where there can be none, it does the same work itself."""

import errno
import os
import signal
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from talk import memory_limit
from talk.agents.outcome import Outcome
from talk.agents.request import Request, Taken
from talk.errors import ModelMissing, NoDevice, TalkError
from talk.log import trace
from talk.notices import notice
from talk.paths import former_runtime_path, runtime_path
from talk.service import environment_hints
from talk.service.environment import surroundings
from talk.service.transport import PID, PROTOCOL, Channel, Message, build, connect
from talk.settings import Settings

if TYPE_CHECKING:
    from talk.session.audio_session import Observer
    from talk.session.controls import Control

ATTEMPTS = 4
ANSWER_S, RIVAL_START_S = 15, 2.0

Deliver = Callable[[Outcome], Taken | None]  # None: all
OnSound = Callable[[str, str], None]  # the voice and the language


def converse(
    request: Request,
    deliver: Deliver,
    on_sound: OnSound = lambda voice, lang: None,
    observers: Sequence[Observer] = (),
) -> None:
    """`deliver` passes the outcome on, and only then are its turns given up."""
    settings, began = request.settings, time.monotonic()
    receive = _Receiver(deliver, on_sound)
    request = request._replace(began=time.time())
    message = request._asdict() | {"action": "call", "settings": None}
    environment_hints.refuse_from_afar(settings)
    try:
        if not (observers or settings.push_to_talk) and _ask(message, settings, receive):
            return
        memory_limit.require(memory_limit.FOR_A_FILE if request.wants == "kept" else memory_limit.FOR_THE_DEVICES)
        from talk.agents.in_process import serve_alone
        from talk.agents.prepare import stage_for
        from talk.jobs import Jobs

        resources = stage_for(request, Jobs())
        if settings.stay and request.wants == "turn":
            notice("there is no service to keep the microphone open, so it closes between commands.")
        serve_alone(request._replace(settings=_after(settings, began)), resources, receive, observers)
    except NoDevice as error:
        raise NoDevice(error.cause, environment_hints.for_no_audio() or error.remedy) from None


def run_errand(action: str, settings: Settings, file: Path, text: str = "", is_small: bool = True) -> Outcome:
    """A large job gains little from warm models, and in the command's own process it ends when that is killed."""
    outcomes: list[Outcome] = []
    message = {"action": action, "file": str(file.absolute()), "text": text}
    if is_small and not (settings.socket or environment_hints.in_sandbox()):
        _ask(message, settings, _Receiver(outcomes.append))
    if outcomes:
        return outcomes[0]
    memory_limit.require(memory_limit.FOR_A_FILE)
    from talk.service import file_jobs

    return file_jobs.run(message | {"file": str(file)}, settings)


def start(settings: Settings) -> bool:
    return _ask({"action": "start"}, replace(settings, service=True), _Receiver(lambda _: None))


def last_turn(settings: Settings) -> str:
    outcomes: list[Outcome] = []
    _ask({"action": "last"}, settings, _Receiver(outcomes.append))
    return outcomes[0].text


def send_control(settings: Settings, control: Control) -> None:
    _ask({"action": "control", "control": control}, settings, _Receiver(lambda _: None))


def tell_running(action: str, forwarded: str = "") -> Message | None:
    """The answer to a request that needs no settings, such as `status`, if there is a service."""
    if not (channel := _reach(forwarded)):
        return None
    channel.send({"action": action})
    answer = channel.receive(ANSWER_S)
    channel.close()
    return answer


def stop_service() -> bool:
    """Whether there was one. If it does not answer it is killed, as it may have the microphone."""
    folders = filter(None, [runtime_path(), former_runtime_path()])
    were_running = [_stop_service_in(folder) for folder in folders]
    return any(were_running)


def _stop_service_in(folder: Path) -> bool:
    if not (channel := _reach(folder=folder)):
        return False
    deadline = time.monotonic() + ANSWER_S
    channel.send({"action": "quit"})
    answer = channel.receive(ANSWER_S)
    channel.close()
    if not answer and time.monotonic() >= deadline:
        try:
            os.kill(int((folder / PID).read_text()), getattr(signal, "SIGKILL", signal.SIGTERM))
        except OSError, ValueError:
            raise TalkError("the service does not answer", "End the process `python -m talk.service`.") from None
    return True


class _Receiver:
    def __init__(self, deliver: Deliver, on_sound: OnSound = lambda voice, lang: None) -> None:
        self._deliver, self._on_sound = deliver, on_sound

    def __call__(self, message: Message) -> Taken | None:
        if "error" in message:
            kind = {"NoDevice": NoDevice, "Unprepared": ModelMissing}.get(message["kind"], TalkError)
            raise kind(*message["error"])
        if "notice" in message:
            notice(message["notice"])
        if "trace" in message:
            trace("service: %s", message["trace"])
        if "sounding" in message:
            self._on_sound(message["sounding"], message.get("lang", ""))
        if "outcome" in message:
            return self._deliver(Outcome(**message["outcome"])) or "all"
        return "none" if "done" in message else None


def _ask(message: Message, settings: Settings, receive: _Receiver) -> bool:
    """False if the command must do the work itself."""
    began = time.monotonic()
    for _ in range(ATTEMPTS if settings.service or settings.socket else 0):
        if not (channel := _reach(settings.socket) or _launched()):
            return False
        try:
            channel.send(message | _envelope(_after(settings, began)))
            first = channel.receive(ANSWER_S)
            if first and "retry" not in first:
                if not _follow(channel, first, receive, _patience_s(message, settings), settings):
                    raise _died(settings if message["action"] == "call" else None)
                return True
            if first == {"retry": "alone"} or (not first and time.monotonic() - began > ANSWER_S):
                break
        except ModelMissing:
            if settings.socket:
                raise
            from talk.service.file_jobs import loaders

            loaders(message, settings)
        except KeyboardInterrupt:
            channel.send({"cancel": True})
            raise
        finally:
            channel.close()
    if settings.socket:
        raise TalkError(f"nothing answers on {settings.socket}", environment_hints.FORWARDED)
    return False


def _patience_s(message: Message, settings: Settings) -> float | None:
    """The service keeps the wait, so this is only for one that has stalled."""
    return (
        settings.wait_s + ANSWER_S if settings.wait_s and message.get("wants") in ("turn", "nothing", "kept") else None
    )


def _follow(
    channel: Channel, message: Message | None, receive: _Receiver, patience_s: float | None, settings: Settings
) -> bool:
    """False if the service did not see it through."""
    while message:
        if taken := receive(message):
            if taken == "all" and message.get("turns") and not settings.socket:
                from talk.agents.receipts import note_printed

                note_printed(settings.agent, message["turns"])
            channel.send({"taken": taken})
            return True
        message = channel.receive(patience_s)
    return False


def _died(caller: Settings | None) -> TalkError:
    """It names the recording of any turn that the caller's agent was being told."""
    advice = []
    if caller and not caller.socket:
        from talk.archive import store as archive

        folder = archive.session_folder(caller)
        advice = [
            f"When it did, {archive.how_to_transcribe(clip)}" for clip in archive.recover(folder.parent, folder.name)
        ]
    again = f"Run the command again. Its log is {runtime_path() / 'service.log'}."
    return TalkError("the service died or has stalled", " ".join([*advice, again]))


def _envelope(settings: Settings) -> Message:
    changed = {name: value for name, value in vars(settings).items() if value != getattr(Settings, name)}
    if settings.socket:
        from talk.service.remote_clients import ALLOWED

        return {"guest": True, "protocol": PROTOCOL, "settings": {n: changed[n] for n in ALLOWED if n in changed}}
    return {"build": build(), "surroundings": surroundings(), "settings": changed}


def _after(settings: Settings, began: float) -> Settings:
    """With what is left of the wait."""
    if not settings.wait_s or (spent := time.monotonic() - began) < 0.5:
        return settings
    return replace(settings, wait_s=max(settings.wait_s - spent, min(settings.wait_s, 1)))


def _reach(forwarded: str = "", folder: Path | None = None) -> Channel | None:
    try:
        return connect(forwarded, folder)
    except OSError as error:
        if error.errno == errno.EPERM:  # a new service would be no better off
            raise NoDevice(environment_hints.JAILED, environment_hints.SANDBOX) from None
        if forwarded:
            raise TalkError(f"cannot reach {forwarded}: {error.strerror}", environment_hints.FORWARDED) from None
        return None


def _launched() -> Channel | None:
    from talk.service.launch import launch

    if memory_limit.allowed() < memory_limit.FOR_THE_SERVICE:
        return None
    for _ in range(ATTEMPTS):
        if not launch():
            return None
        deadline = time.monotonic() + RIVAL_START_S
        while time.monotonic() < deadline:  # another command's service may have won the race, and not be bound yet
            if channel := _reach():
                return channel
            time.sleep(0.01)
    return None
