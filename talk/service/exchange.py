"""One action's way to the service and back, through any retries and any change of service on the way."""

import math
import time
from collections.abc import Callable
from copy import replace

from talk import process
from talk.agents.messages import CommandMessage, Result, Sounding
from talk.agents.request import Taken
from talk.cancel import NEVER, Cancel
from talk.errors import ModelMissing, TalkError
from talk.paths import former_runtime_path, runtime_path, user_path
from talk.service import environment_hints, protocol
from talk.service.build import own_build
from talk.service.environment import device_variables
from talk.service.protocol import Action, Converse, Envelope, Json, Response, Retry
from talk.service.reach import ANSWER_S, reach, reach_new, reach_within, service_pid
from talk.service.transport import OWN_SOCKET, PID_FILE, Channel
from talk.settings import Settings

ATTEMPTS = 5
LOOK_EVERY_S = 0.5  # at a service that has not answered yet
CANCEL_POLL_S = 0.1
FOR_A_PAUSE_S = 10  # how long a newer command waits for a pause in which to replace an older service
FOR_A_SUCCESSOR_S = 5


class ServiceDied(Exception):
    """It had accepted the action, and then went away or stalled."""


class Exchange:
    def __init__(
        self,
        action: Action,
        settings: Settings,
        receive: Callable[[CommandMessage], Taken | None],
        cancel: Cancel = NEVER,
    ) -> None:
        """`receive` raises on a failure, and for a result says which of its turns it has passed on.

        To the service, an action that is cancelled looks like a command that was killed.
        """
        self._cancel = cancel
        self._action = action
        self._settings = settings
        self._receive = receive
        self._began = time.monotonic()

    @property
    def settings(self) -> Settings:
        """The command's settings, with what is left of its wait."""
        wait_s = self._settings.wait_s
        spent_s = time.monotonic() - self._began
        if not wait_s or spent_s < 0.5:
            return self._settings
        return replace(self._settings, wait_s=max(wait_s - spent_s, min(wait_s, 1)))

    def run(self) -> bool:
        """Has a service carry out the action. Returns False if the command must do the work itself."""
        forwarded = self._settings.socket
        if not (forwarded or self._settings.service):
            return False
        retry = Retry(protocol.ANEW, [] if forwarded else self._take_over_from_first_release())
        attempts = 0
        while attempts < ATTEMPTS and retry.retry != protocol.ALONE:
            self._cancel.raise_if_requested()
            if retry.retry != protocol.SOON:  # SOON needs no limit, as an urgent request never gets it
                attempts += 1
            channel = self._connect(retry)
            if not channel:
                break
            next_retry = self._attempt(channel)
            if next_retry is None:
                return True
            retry = next_retry
        if forwarded:
            raise TalkError(f"nothing answers on {forwarded}", environment_hints.SSH_REMEDY)
        return False

    def _connect(self, retry: Retry) -> Channel | None:
        if self._settings.socket:
            if retry.retry == protocol.AT_SUCCESSOR:
                time.sleep(1)  # the forwarded socket takes a connection whether or not a service is behind it
            return reach(self._settings.socket)
        if retry.retry == protocol.SOON:
            time.sleep(0.1)
        for settings in retry.staying or ():
            self._resume_stay(settings)
        if retry.retry == protocol.AT_SUCCESSOR:
            return reach_within(FOR_A_SUCCESSOR_S) or reach_new()
        return reach() or reach_new()

    def _attempt(self, channel: Channel) -> Retry | None:
        """Sends the action once. Returns how to retry, or None if it is done."""
        try:
            channel.send(protocol.write_request(self._action, self._envelope()))
            if not self._begins_to_answer(channel):
                return Retry(protocol.ALONE)
            first = channel.receive()
            return self._follow(channel, first) if first else Retry(protocol.ANEW)
        except ModelMissing:
            if self._settings.socket:
                raise
            self._download_models()
            return Retry(protocol.ANEW)
        except KeyboardInterrupt:
            channel.send(protocol.Cancelled()._asdict())
            raise
        finally:
            channel.close()

    def _begins_to_answer(self, channel: Channel) -> bool:
        """A service that is starting is worth waiting for, and one that has been suspended is not."""
        deadline = time.monotonic() + ANSWER_S
        while not channel.is_ready(LOOK_EVERY_S):
            pid = None if self._settings.socket else service_pid()
            if time.monotonic() > deadline or (pid and process.is_suspended(pid)):
                return False
        return True

    def _follow(self, channel: Channel, first: Json) -> Retry | None:
        message: Json | None = first
        while message:
            response = protocol.read_response(message)
            match response:
                case Retry():
                    return response
                case protocol.Done():
                    return None
                case Result():
                    self._confirm(channel, response)
                    return None
                case _:
                    self._take(response)
            message = self._next_message(channel)
        raise ServiceDied

    def _next_message(self, channel: Channel) -> Json | None:
        patience_s = self._patience_s()
        if self._cancel is NEVER:
            return channel.receive(patience_s)
        deadline = time.monotonic() + (patience_s or math.inf)
        while not channel.is_ready(CANCEL_POLL_S) and time.monotonic() < deadline:
            self._cancel.raise_if_requested()
        return channel.receive(0)

    def _take(self, response: Response | None) -> None:
        if isinstance(response, protocol.Trace):
            from talk.log import trace

            trace("service: %s", response.trace)
        elif isinstance(response, CommandMessage):
            self._receive(response)
        # A service hands over only between turns, so by then all of the text will have been said.
        if isinstance(response, Sounding) and isinstance(self._action, Converse) and self._action.wants == "turn":
            self._action = self._action._replace(text="")

    def _confirm(self, channel: Channel, result: Result) -> None:
        taken = self._receive(result) or "all"
        if taken == "all" and result.turns and not self._settings.socket:
            from talk.agents.store import note_printed

            note_printed(self._settings.agent, result.turns)
        channel.send(protocol.Receipt(taken)._asdict())

    def _patience_s(self) -> float | None:
        """Returns how long a silent service is given. It times the wait itself, so this is only for a stalled one."""
        keeps_to_wait = isinstance(self._action, Converse) and self._action.wants != "fresh"
        return self._settings.wait_s + ANSWER_S if keeps_to_wait and self._settings.wait_s else None

    def _envelope(self) -> Envelope:
        settings = self.settings
        if settings.socket:
            from talk.service.remote_clients import ALLOWED

            allowed = {name: value for name, value in settings.changed_as_text().items() if name in ALLOWED}
            return Envelope(allowed, guest=True)
        # The service's home folder need not be this command's.
        settings = replace(settings, audio_dir=str(user_path(settings.audio_dir)))
        is_urgent = time.monotonic() - self._began >= self._time_to_spare_s()
        return Envelope(settings.changed_as_text(), str(own_build()), device_variables(), is_urgent=is_urgent)

    def _time_to_spare_s(self) -> float:
        """Returns how long this can wait to replace an older service. A hook cannot, as it may have to deny a call."""
        if not isinstance(self._action, Converse) or self._action.wants == "kept":
            return 0
        return min(self._settings.wait_s or FOR_A_PAUSE_S, FOR_A_PAUSE_S)

    def _download_models(self) -> None:
        from talk.models.cache import EngineCache
        from talk.models.store import models_root
        from talk.service.needed_engines import needed_engines

        needed_engines(self._action, self._settings, EngineCache())
        # The service's cache folder need not be this command's.
        self._settings = replace(self._settings, models_dir=str(models_root(self._settings)))

    def _take_over_from_first_release(self) -> list[Json]:
        """Stops any service of talk 0.1.0, and returns settings for each agent that was staying in it.

        That service cannot tell their own settings, so these are this command's.
        """
        agents = []
        for folder in filter(None, [runtime_path(), former_runtime_path()]):
            if (folder / OWN_SOCKET).exists() and not (folder / PID_FILE).exists():  # 0.1.0 wrote no PID file
                from talk.service.upgrade import stop_first_release

                agents += stop_first_release(folder, FOR_A_PAUSE_S)
        return [replace(self._settings, agent=agent).changed_as_text() for agent in agents]

    def _resume_stay(self, settings: Json) -> None:
        """If that fails, the agent's next command or hook opens the microphone again."""
        if channel := reach() or reach_new():
            channel.send(protocol.write_request(protocol.ResumeStay(), Envelope(settings, str(own_build()))))
            while channel.receive(ANSWER_S):
                pass
            channel.close()
