"""The service's main thread: its one loop, which commands it serves, and when it exits."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from talk import process
from talk.agents import store
from talk.agents.commands import Command
from talk.agents.main_loop import MainLoop
from talk.agents.messages import Failure, Notice
from talk.agents.prepare import prepare_request
from talk.agents.record import OPEN_STATES
from talk.agents.request import Request
from talk.archive.recorder import Recorder
from talk.audio.device.microphone_start import has_had_only_zeros
from talk.audio.device.selection import rescan, rescan_if_changed
from talk.errors import TalkError
from talk.jobs import Jobs
from talk.log import SERVICE_LOG
from talk.models.cache import EngineCache
from talk.notices import notices_to
from talk.paths import runtime_path
from talk.service import protocol
from talk.service.build import Build
from talk.service.environment import app_of, audio_variables
from talk.service.mcp_servers import McpServers
from talk.service.protocol import Accepted, Action, Converse, Envelope, Json, Retry, ServiceStatus
from talk.service.transport import GUEST_SOCKET, OWN_SOCKET
from talk.service.watchdog import Watchdog
from talk.session.resources import SessionResources
from talk.session.user_files import UserFiles
from talk.settings import Settings
from talk.settings.changes import following_change
from talk.tts.factory import connect_ahead


class IncomingCommand(NamedTuple):
    """A command that asks to be served."""

    envelope: Envelope
    action: Action | None  # None if this version cannot read it
    settings: Settings | None


class Server:
    """Its methods belong to the main thread, unless they say otherwise. Others reach it through `jobs.post`."""

    def __init__(self, build: Build, release_lock: Callable[[], None]) -> None:
        self.jobs = Jobs()
        self.cache = EngineCache(may_download=False)
        self.watchdog = Watchdog(self.jobs)
        self.file_jobs: set[object] = set()  # a token for each that is running or queued
        self._build = build
        self._release_lock = release_lock
        self._recorder = Recorder(Settings(audio_archive=False))  # each command brings its own settings
        self._loop = MainLoop(self.jobs, self._recorder, outlives_commands=True, on_closed=self._devices_closed)
        self.dispatcher = self._loop.dispatcher
        self._own_socket = Path(OWN_SOCKET).stat()
        self._socket_path = runtime_path() / OWN_SOCKET
        self._used_at = time.monotonic()
        self._idle_limit_s = Settings.service_idle_s
        self._refresh_devices: Callable[[], None] | None = None  # before the next opening
        self._exit_steps: list[Callable[[], None]] = []
        self._is_released = False
        self._mcp_servers = McpServers()
        store.remove_old()
        self.retry_advice = Retry(protocol.ANEW)  # for commands that are still connected when it exits

    def run(self) -> None:
        """Returns once the service has given up its place."""
        SERVICE_LOG.info("started %s as process %d", self._build, os.getpid())
        for number in process.signals_named("SIGINT", "SIGTERM", "SIGHUP"):
            signal.signal(number, lambda *_: self.jobs.post(self.quit))
        self.watchdog.start()
        with notices_to(partial(self.notify, None)), self._recorder:
            while not self._is_released:
                if self._exit_steps:
                    self._run_exit_steps()
                elif not self._is_reachable():
                    self._stop(owns_sockets=False)
                elif self._is_idle():
                    self._stop()
                else:
                    self._run_once()
            self.watchdog.stop()

    def notify(self, agent: str | None, message: str) -> None:
        """Tells that agent, or with None whoever is there. Safe from any thread."""
        self.jobs.post(partial(self.dispatcher.commands.notify, agent, message))

    def status(self) -> ServiceStatus:
        """Safe from any thread."""
        listening = [session.agent for session in self.dispatcher.sessions if session.wants_microphone]
        return ServiceStatus(os.getpid(), str(self._build), listening, self.dispatcher.speakers)

    def conversation_needs_processor(self) -> bool:
        """Whether someone is waiting for a reply's first sound or for a transcript. Safe from any thread."""
        speech = self.dispatcher.next_speech
        return self.dispatcher.user_talks or (speech is not None and not speech.has_sounded)

    def is_another_build(self, envelope: Envelope) -> bool:
        """Safe from any thread."""
        return bool(envelope.build) and Build.parse(envelope.build) != self._build

    def note_use(self) -> None:
        """Safe from any thread."""
        self._used_at = time.monotonic()

    def quit(self, then: Callable[[], None] = lambda: None) -> None:
        self._exit_steps += [self._stop, then]

    def admit(self, incoming: IncomingCommand, decide: Callable[[Accepted | Retry], None]) -> None:
        """`decide` is called once, at the latest when this service has made way for another."""
        self.note_use()
        envelope, action, settings = incoming
        if self._exit_steps:
            self._exit_steps.append(partial(decide, self.retry_advice))
        elif envelope.guest:
            decide(Accepted())
        elif self._needs_other_devices(incoming):
            self._hand_over_for_devices(incoming, decide)
        elif self._is_newer(envelope) and self.dispatcher.is_between_turns and not self.file_jobs:
            self._hand_over(envelope, decide, keeps_staying=True)
        elif self._is_newer(envelope) and not envelope.is_urgent:
            decide(Retry(protocol.SOON))
        elif settings is None or self._would_speak_over(incoming):
            decide(Retry(protocol.ALONE))
        else:
            # A limit of 0 means never to exit, and only `talk service start` may change that.
            if self._idle_limit_s or isinstance(action, protocol.LoadModels):
                self._idle_limit_s = settings.service_idle_s
            decide(Accepted())

    def start_command(self, command: Command, files: UserFiles | None) -> None:
        request = command.request
        try:
            with notices_to(lambda message: command.send(Notice(message))):
                resources = self._prepare(request, files)
        except Exception as error:
            command.send(Failure.of(error))
            return
        if request.wants == "kept" and self.dispatcher.is_suspended(command.agent):
            self.resume_stay(request.settings)
        if request.server_pid > 0:
            self._mcp_servers.add(command.agent, request.server_pid)
        self.dispatcher.arrive(command, resources)
        self._recorder.recover(request.settings)

    def resume_stay(self, settings: Settings) -> None:
        """Opens the microphone again, as the agent's last `listen` or `speak` chose if that came to this service."""
        try:
            resources = self.dispatcher.resources_of(settings.agent) or self._prepare(Request(settings), None)
        except Exception as error:
            self.dispatcher.commands.notify(settings.agent, f"the microphone could not be opened again: {error}")
            return
        assert resources
        self.dispatcher.resume_stay(resources)

    def change_settings(self, before: Settings, after: Settings) -> None:
        """Applies a change of the settings file to the agents that listen, without waiting for their next commands."""
        for session in self.dispatcher.sessions:
            old = self.dispatcher.resources_of(session.agent)
            if not old or session.state not in OPEN_STATES:
                continue
            settings = following_change(session.settings, before, after)
            if settings == session.settings:
                continue
            try:
                resources = self._prepare(Request(settings), None)
            except Exception as error:
                if settings.uses_mic:
                    self.notify(session.agent, f"the new settings could not be applied at once: {error}")
                else:
                    self.dispatcher.recognizer_failed(old, error)  # which closes the microphone
                continue
            assert resources
            self.dispatcher.change_settings(settings, resources)

    def _prepare(self, request: Request, files: UserFiles | None) -> SessionResources | None:
        jobs = self.jobs.with_notices_to(partial(self.notify, request.settings.agent))
        try:
            if self._refresh_devices and not (self._loop.devices_are_open or self.dispatcher.is_busy):
                self._refresh_devices()
            resources = prepare_request(request, jobs, self.cache, files)
        except Exception as error:
            SERVICE_LOG.error("refused: %s", error, exc_info=not isinstance(error, TalkError))
            self._refresh_devices = rescan
            raise
        if request.listens and not request.text:  # the answer to this turn is likely to be spoken
            jobs.load(None, partial(connect_ahead, request.settings, self.cache), on_error=lambda _: None)
        return resources

    def _run_once(self) -> None:
        try:
            self._loop.run_once()
            for agent in self._mcp_servers.agents_without_server():
                self.dispatcher.host_exited(agent)
        except Exception as error:
            SERVICE_LOG.error("the audio session failed: %s", error, exc_info=not isinstance(error, TalkError))
            self._refresh_devices = rescan
            self._fail_everyone(error)

    def _devices_closed(self, resources: SessionResources) -> None:
        self._recorder.take_cut_off_advice()  # and drop it: any such turn was ended on purpose, as by `talk stop`
        self._refresh_devices = None if resources.audio.follows_system else rescan_if_changed
        self.note_use()
        process.tidy()

    def _fail_everyone(self, error: Exception) -> None:
        with suppress(Exception):  # the error at hand says more than a second one from the same device would
            self._loop.close_devices()
        if advice := self._recorder.take_cut_off_advice():
            self.dispatcher.commands.notify(None, advice)
        self.dispatcher.devices_lost(error)

    def _is_newer(self, envelope: Envelope) -> bool:
        return Build.parse(envelope.build).replaces(self._build)

    def _needs_other_devices(self, incoming: IncomingCommand) -> bool:
        action = incoming.action
        opens_devices = isinstance(action, protocol.LoadModels) or (
            isinstance(action, Converse) and action.wants != "kept"
        )
        if opens_devices and audio_variables(incoming.envelope.device_variables or {}) != audio_variables():
            return True
        listens = isinstance(action, Converse) and action.wants in ("turn", "fresh")
        return listens and self._may_lack_microphone(incoming)

    def _may_lack_microphone(self, incoming: IncomingCommand) -> bool:
        """macOS gives a service the permission of the app that started it, as that was then. A refusal is zeros."""
        app = app_of(incoming.envelope.device_variables or {})
        if not app:
            return False
        return has_had_only_zeros() or (app != app_of() and self._is_free_for(incoming))

    def _is_free_for(self, incoming: IncomingCommand) -> bool:
        """Whether a service with other devices could take this one's place at no other agent's expense."""
        envelope, action, settings = incoming
        own_agent = settings.agent if settings and isinstance(action, Converse) else None
        others_stay = any(session.agent != own_agent for session in self.dispatcher.staying)
        is_older = self.is_another_build(envelope) and not self._is_newer(envelope)
        return not (is_older or others_stay or self.dispatcher.is_busy or self.file_jobs)

    def _would_speak_over(self, incoming: IncomingCommand) -> bool:
        """Whether the command means to speak over another, with the audio lock off. The service cannot do that."""
        speaks = isinstance(incoming.action, Converse) and bool(incoming.action.text)
        ignores_lock = incoming.settings is not None and incoming.settings.audio_lock_disable
        return speaks and ignores_lock and self.dispatcher.next_speech is not None

    def _hand_over_for_devices(self, incoming: IncomingCommand, decide: Callable[[Retry], None]) -> None:
        """Only a new process can use another sound server, or have another app's microphone."""
        if self._is_free_for(incoming):
            self._hand_over(incoming.envelope, decide, keeps_staying=False)
        else:
            decide(Retry(protocol.ALONE))

    def _hand_over(self, envelope: Envelope, decide: Callable[[Retry], None], keeps_staying: bool) -> None:
        """Exits in favour of a service that the command will start.

        The sessions are in their files. The staying agents' settings may hold keys, so they go through the command.
        """
        SERVICE_LOG.info("making way for %.60r", envelope.build)
        self.retry_advice = Retry(protocol.AT_SUCCESSOR)
        sessions = self.dispatcher.staying if keeps_staying else []
        staying: list[Json] = [session.settings.changed_as_text() for session in sessions]
        self._exit_steps += [self._release, partial(decide, Retry(protocol.ANEW, staying))]

    def _run_exit_steps(self) -> None:
        """Called between two runs of the loop, since a step closes the devices."""
        for step in self._exit_steps:
            step()

    def _stop(self, owns_sockets: bool = True) -> None:
        self._release(owns_sockets)
        self._fail_everyone(TalkError("the service was stopped", "Run the command again if the user still wants it."))

    def _release(self, owns_sockets: bool = True) -> None:
        """Gives up the devices, the sockets and the lock at once, though the archive may take a moment more."""
        if self._is_released:
            return
        self._is_released = True
        with suppress(Exception):  # a device that will not close must not keep the service from exiting
            self._loop.close_devices()
        if owns_sockets:
            for name in (OWN_SOCKET, GUEST_SOCKET):
                with suppress(OSError):  # on Windows, while a command is reading it
                    Path(name).unlink()
        self._release_lock()

    def _is_reachable(self) -> bool:
        """False once its folder has been deleted or moved. Nobody could then stop it, so it must not listen on."""
        try:
            return os.path.samestat(self._socket_path.stat(), self._own_socket)
        except OSError:
            return False

    def _is_idle(self) -> bool:
        if not 0 < self._idle_limit_s <= time.monotonic() - self._used_at:
            return False
        return not (self._loop.devices_are_open or self.dispatcher.is_busy or self.dispatcher.staying or self.file_jobs)
