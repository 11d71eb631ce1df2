"""The commands' connections. Each has a thread, which reads and checks its request for the main thread."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import cast, get_args

from talk.agents import store
from talk.agents.commands import Command
from talk.agents.messages import Failure, Notice, Result
from talk.agents.outcome import Outcome
from talk.agents.request import Effect, Request, Taken, Wants
from talk.errors import TalkError
from talk.jobs import POLL_S
from talk.log import SERVICE_LOG, tracing_to
from talk.notices import notices_to
from talk.service import file_jobs, protocol
from talk.service.needed_engines import needed_engines
from talk.service.outbox import Outbox
from talk.service.protocol import Accepted, Action, Done, Envelope, Json, Response, Retry
from talk.service.received_settings import local_settings
from talk.service.remote_clients import remote_settings
from talk.service.server import IncomingCommand, Server
from talk.service.transport import Channel
from talk.session import controls
from talk.session.user_files import read_user_files
from talk.settings import Settings

REQUEST_WAIT_S = 10
MOST_CONNECTIONS = 100  # macOS lets a process have 256 files open
REDIRECT_S = 1
HUNG_S = 2.5  # in which the main thread neither answers nor computes
LONGEST_PAUSE_S = 5  # for which a file job gives way at a time, so that a radio cannot hold it up for good


class Connections:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._open: set[_Connection] = set()
        # Files take turns, or eight of them would leave the conversation a ninth of the processor.
        self._file_locks: dict[type, threading.Lock] = {
            protocol.TranscribeFile: threading.Lock(),
            protocol.WriteSpeech: threading.Lock(),
        }

    def accept_from(self, accept: Callable[[], Channel], is_remote: bool) -> None:
        threading.Thread(target=self._accept, args=(accept, is_remote), daemon=True).start()

    def redirect_waiting(self) -> None:
        """Once the main loop is over, tells each command that still waits how to retry, and gives it a moment."""
        deadline = time.monotonic() + REDIRECT_S
        while self._open and time.monotonic() < deadline:
            for connection in list(self._open):
                connection.redirect()
            time.sleep(0.01)

    def _accept(self, accept: Callable[[], Channel], is_remote: bool) -> None:
        while True:
            try:
                channel = accept()
            except OSError:  # out of descriptors for now, or on macOS a caller that has already left
                time.sleep(POLL_S)
                continue
            if len(self._open) >= MOST_CONNECTIONS:
                channel.close()
                continue
            connection = _Connection(channel, self._server, self._file_locks)
            self._open.add(connection)
            threading.Thread(target=self._handle, args=(connection, is_remote), daemon=True).start()

    def _handle(self, connection: _Connection, is_remote: bool) -> None:
        try:
            connection.handle(is_remote)
        finally:
            self._open.remove(connection)


class _Connection:
    def __init__(self, channel: Channel, server: Server, file_locks: Mapping[type, threading.Lock]) -> None:
        self._channel = channel
        self._server = server
        self._file_locks = file_locks
        self._decisions: SimpleQueue[Accepted | Retry] = SimpleQueue()
        self._running: tuple[Command, Outbox] | None = None

    def handle(self, is_remote: bool) -> None:
        try:
            if message := self._channel.receive(REQUEST_WAIT_S):
                self._answer(message, is_remote)
        except Exception as error:
            if not isinstance(error, TalkError):
                SERVICE_LOG.error("a request failed with %s", type(error).__name__)
            self._send(Failure.of(error))
        finally:
            self._channel.close()

    def redirect(self) -> None:
        """Tells the command how to retry. It is called from the main thread, which has left its loop."""
        self._decisions.put(self._server.retry_advice)
        if self._running:
            command, outbox = self._running
            if not command.is_answered:
                command.is_answered = True
                outbox.send(self._server.retry_advice)

    def _send(self, response: Response) -> None:
        self._channel.send(protocol.write_response(response))

    def _answer(self, message: Json, is_remote: bool) -> None:
        envelope = protocol.read_envelope(message)
        if is_remote or envelope.guest:
            self._answer_remote(protocol.read_action(message), envelope._replace(guest=True))
            return
        try:
            action = protocol.read_action(message)
            settings = local_settings(envelope.settings or {})
        except TalkError:
            if not self._server.is_another_build(envelope):
                raise
            self._is_admitted(IncomingCommand(envelope, None, None))
            return
        match action:
            case protocol.AskStatus():
                self._send(self._server.status())
            case protocol.Quit():
                self._server.watchdog.shorten_limit()
                self._server.jobs.post(partial(self._server.quit, partial(self._send, Done())))
                self._channel.receive()
            case protocol.GiveControl(control):
                self._give_control(control)
            case protocol.ChangeSettings(before):
                self._server.jobs.post(partial(self._server.change_settings, local_settings(before), settings))
                self._server.jobs.post(partial(self._send, Done()))
                self._channel.receive()
            case _ if envelope.protocol != protocol.PROTOCOL:
                self._is_admitted(IncomingCommand(envelope, None, None))
            case _:
                self._serve(action, envelope, settings)

    def _answer_remote(self, action: Action, envelope: Envelope) -> None:
        is_allowed = isinstance(action, protocol.Converse | protocol.GiveControl | protocol.AskLastTurn)
        if isinstance(action, protocol.AskStatus):
            self._send(self._server.status())
        elif not is_allowed or envelope.protocol != protocol.PROTOCOL:
            raise TalkError("talk on the other machine cannot do that", "Install the same version on both.")
        elif isinstance(action, protocol.GiveControl):
            self._give_control(action.control)
        else:
            self._serve(action, envelope, remote_settings(envelope.settings or {}))

    def _give_control(self, control: str) -> None:
        if control not in ("stop", "pause", "resume", "mute"):
            raise TalkError("the microphone is unmuted only on its own machine", "Run `talk unmute` there.")
        controls.give(cast(controls.Control, control))
        self._send(Done())

    def _serve(self, action: Action, envelope: Envelope, settings: Settings) -> None:
        if not self._is_admitted(IncomingCommand(envelope, action, settings)):
            return
        if isinstance(action, protocol.Converse):
            clock_lead_s = self._server.dispatcher.now() - time.time()
            self._converse(_request(action, settings, envelope.guest, clock_lead_s))
            return
        self._send(Accepted())
        if isinstance(action, protocol.ResumeStay):
            self._server.jobs.post(partial(self._server.resume_stay, settings))
            self._send(Done())
        elif isinstance(action, protocol.AskLastTurn):
            self._send(Result(Outcome("turn", store.last_printed(settings.agent))))
        else:
            self._work_with_models(action, settings)

    def _is_admitted(self, incoming: IncomingCommand) -> bool:
        """The main thread decides, since it may mean closing the devices. If not, the command is told how to retry."""
        if self._channel.is_ready(0):  # it has given up on a service that was suspended, and has done the work itself
            return False
        self._server.jobs.post(partial(self._server.admit, incoming, self._decisions.put))
        decision = self._await_decision()
        if isinstance(decision, Retry):
            self._send(decision)
            return False
        return not self._channel.is_ready(0)

    def _await_decision(self) -> Accepted | Retry:
        while True:
            processor_s = time.process_time()
            with suppress(Empty):
                return self._decisions.get(timeout=HUNG_S)
            if time.process_time() - processor_s < HUNG_S / 5:  # as when a sound driver hangs
                return Retry(protocol.ALONE)

    def _converse(self, request: Request) -> None:
        server = self._server
        agent = request.settings.agent
        files = None
        if request.wants != "kept":  # on this thread, so that a bad file fails or holds up this command alone
            with notices_to(partial(server.notify, agent)):
                files = read_user_files(request.settings)
        self._send(Accepted())
        SERVICE_LOG.info("%s: says %d characters, wants %s", agent, len(request.text), request.wants)
        outbox = Outbox(self._channel)
        command = Command(request, outbox.send)
        self._running = (command, outbox)
        cancelled = False
        with ExitStack() as stack:
            stack.callback(outbox.close)
            if request.settings.debug:
                stack.enter_context(tracing_to(outbox.trace))
            server.jobs.post(partial(server.start_command, command, files))
            while message := self._channel.receive():
                match protocol.read_follow_up(message):
                    case protocol.Cancelled():
                        cancelled = True
                    case protocol.Receipt(taken) if taken in get_args(Taken):
                        server.jobs.post(partial(server.dispatcher.confirm, command, cast(Taken, taken)))
        server.jobs.post(partial(server.dispatcher.hang_up, command, cancelled))

    def _work_with_models(self, action: Action, settings: Settings) -> None:
        server = self._server
        server.file_jobs.add(self)
        try:
            with notices_to(lambda message: self._send(Notice(message))):
                if isinstance(action, protocol.FileJob):
                    with self._file_locks[type(action)]:
                        self._give_way()
                        outcome = file_jobs.run(action, settings, server.cache, self._give_way)
                else:
                    for load in needed_engines(action, settings, server.cache):
                        load()
                    outcome = Outcome("started")
            self._send(Result(outcome))
        finally:
            server.note_use()
            server.file_jobs.remove(self)

    def _give_way(self) -> None:
        """Conversation comes first. A job whose command has gone ends here."""
        deadline = time.monotonic() + LONGEST_PAUSE_S
        while self._server.conversation_needs_processor() and time.monotonic() < deadline:
            time.sleep(0.02)
        if self._channel.is_ready(0):
            raise TalkError("the command has gone", "Run it again.")


def _request(action: protocol.Converse, settings: Settings, is_remote: bool, clock_lead_s: float) -> Request:
    """`clock_lead_s` is how far the sessions' clock is ahead, as it is once the system's has been set back."""
    request = Request(settings, action.text, cast(Wants, action.wants), action.conversation)
    if is_remote:  # its clock is not ours, and it has no hooks here
        return request
    return request._replace(
        is_aside=action.is_aside,
        began=action.began,
        tool_started=action.tool_started,
        tool_finished=action.tool_finished,
        effect=cast(Effect, action.effect),
        asked_at=action.asked_at + max(clock_lead_s, 0),
        subagent=action.subagent,
        has_hooks=action.has_hooks,
        server_pid=action.server_pid,
    )
