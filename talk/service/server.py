"""The service: a thread for each command that connects, and the main one for the room that they share."""

import logging
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import get_args

from talk import log, notices
from talk.agents import store as mailbox
from talk.agents.audio_loop import AudioLoop
from talk.agents.dispatcher import CLOSED_MEANWHILE, Dispatcher
from talk.agents.prepare import stage_for
from talk.agents.request import Request, Taken
from talk.agents.session import Call
from talk.archive.recorder import Recorder
from talk.audio.device.selection import rescan
from talk.errors import TalkError, failure
from talk.jobs import POLL_S, Jobs
from talk.models.cache import shelf
from talk.paths import runtime_path
from talk.process import tidy
from talk.service import file_jobs
from talk.service.checks import check_request, malformed, own_settings
from talk.service.environment import adopt, surroundings
from talk.service.outbox import Outbox
from talk.service.remote_clients import guest_settings
from talk.service.transport import GUEST, OWN, PROTOCOL, Channel, Message
from talk.session import controls
from talk.session.user_files import UserFiles, read_user_files
from talk.settings import Settings

REQUEST_WAIT_S = 10
MOST_CONNECTIONS = 100  # macOS lets a process have 256 files open
FAREWELL_S = 1
STUCK_S, STUCK_WHEN_STOPPING_S, LOOK_EVERY_S = 60, 6, 2
Verdict = Callable[[str | None], None]  # None admits the command; anything else says how it should retry
diary = logging.getLogger("talk.service")  # never given anyone's words


class Server:
    def __init__(self, build: str, step_down: Callable[[], None]) -> None:
        self._build, self._step_down = build, step_down
        self._jobs = Jobs()
        self._dispatcher = Dispatcher(self._jobs)
        self._when_closed: deque[Callable[[], None]] = deque()
        self._untold: deque[str] = deque(maxlen=5)
        self._recorder = Recorder(Settings(audio_archive=False))  # each call brings its own
        self._connections: set[Channel] = set()
        self._errands: set[Channel] = set()
        self._used_at, self._idle_s = time.monotonic(), Settings.service_idle_s
        self._devices_are_current = True
        self._leaving = False
        self._own_socket = Path(OWN).stat()
        self._unanswered_s, self._stuck_s = 0, STUCK_S

    def run(self, doors: Mapping[str, Callable[[], Channel]]) -> None:
        diary.info("started %s as process %d", self._build, os.getpid())
        shelf.in_service, notices.notices = True, lambda message: self._jobs.post(partial(self._announce, message))
        for number in (getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)):
            signal.signal(number, lambda *_: self._jobs.post(self._leave_soon))
        mailbox.remove_old()
        for name, door in doors.items():
            threading.Thread(target=self._accept, args=(door, name == GUEST), daemon=True).start()
        threading.Thread(target=self._watch_room, daemon=True).start()
        with self._recorder:
            while not self._leaving:
                if self._when_closed:
                    self._when_closed.popleft()()
                elif not self._is_reachable():
                    self._leave(unlink=False)
                elif self._is_idle():
                    self._leave()
                else:
                    self._work()
        told_by = time.monotonic() + FAREWELL_S
        while self._connections and time.monotonic() < told_by:
            time.sleep(0.01)
        diary.info("exited")

    def _work(self) -> None:
        self._recorder.cut_off()  # it was meant, as by `talk stop`
        try:
            if resources := self._dispatcher.wanted_stage():
                AudioLoop(self._dispatcher, resources, self._recorder).run(leave=self._must_close)
                self._devices_are_current = resources.audio.follows_system
                self._used_at = time.monotonic()
                tidy()
            else:
                self._jobs.sleep(POLL_S if self._dispatcher.busy else LOOK_EVERY_S)
                self._dispatcher.step()
        except Exception as error:
            diary.error("the room failed: %s", error, exc_info=not isinstance(error, TalkError))
            working = set(self._dispatcher.staying) - {call.request.settings.agent for call in self._dispatcher.calls}
            for agent in working:
                self._dispatcher.tell(agent, f"{CLOSED_MEANWHILE}: {error}")
            self._clear(error)
            self._devices_are_current = False

    def _clear(self, error: Exception) -> None:
        if advice := self._recorder.cut_off():
            self._announce(advice)
        self._dispatcher.clear(error)

    def _watch_room(self) -> None:
        """A sound driver can hang for good, with the microphone open. Looks are counted, as the machine may sleep."""
        while not self._leaving:
            if self._unanswered_s >= self._stuck_s:
                diary.error("exiting, since the room has been stuck for %d s", self._unanswered_s)
                os._exit(1)
            self._unanswered_s += LOOK_EVERY_S
            self._jobs.post(partial(setattr, self, "_unanswered_s", 0))
            time.sleep(LOOK_EVERY_S)

    def _must_close(self) -> bool:
        return bool(self._when_closed) or not self._is_reachable()

    def _is_reachable(self) -> bool:
        """Not once its folder has been deleted or moved. Nobody could then stop it, so it must not go on listening."""
        try:
            return os.path.samestat((runtime_path() / OWN).stat(), self._own_socket)
        except OSError:
            return False

    def _is_idle(self) -> bool:
        in_use = self._dispatcher.busy or self._dispatcher.staying or self._errands
        return 0 < self._idle_s <= time.monotonic() - self._used_at and not in_use

    def _leave_soon(self, then: Callable[[], None] = lambda: None) -> None:
        self._when_closed += [partial(self._leave, then=then)]

    def _leave(self, unlink: bool = True, then: Callable[[], None] = lambda: None) -> None:
        """Makes way at once for a successor, though the archive may take a moment more."""
        for name in (OWN, GUEST) if unlink else ():
            with suppress(OSError):  # on Windows, while a command is reading it
                Path(name).unlink()
        self._step_down()
        self._clear(TalkError("the service was stopped", "Run the command again if the user still wants it."))
        self._leaving = True
        then()

    def _announce(self, message: str) -> None:
        """News of the room itself: to the commands that are here, or else to the next."""
        for call in self._dispatcher.calls:
            call.send({"notice": message})
        if not self._dispatcher.calls and message not in self._untold:
            self._untold.append(message)

    def _accept(self, door: Callable[[], Channel], for_guests: bool) -> None:
        while True:
            try:
                channel = door()
            except OSError:  # out of descriptors for now, or on macOS a caller that has already left
                time.sleep(POLL_S)
                continue
            if len(self._connections) < MOST_CONNECTIONS:
                self._connections.add(channel)
                threading.Thread(target=self._attend, args=(channel, for_guests), daemon=True).start()
            else:
                channel.close()

    def _attend(self, channel: Channel, for_guests: bool) -> None:
        try:
            if message := channel.receive(REQUEST_WAIT_S):
                self._answer(channel, message, for_guests or bool(message.get("guest")))
        except Exception as error:
            if not isinstance(error, TalkError):
                diary.error("a request failed with %s", type(error).__name__)
            channel.send(failure(error))
        finally:
            channel.close()
            self._connections.remove(channel)

    def _answer(self, channel: Channel, message: Message, is_guest: bool) -> None:
        action = message.get("action")
        if action == "status":
            channel.send(self._status())
        elif action == "quit" and not is_guest:
            self._stuck_s = STUCK_WHEN_STOPPING_S
            self._jobs.post(partial(self._leave_soon, partial(channel.send, {"done": True})))
            channel.receive()
        elif is_guest and (message.get("protocol") != PROTOCOL or action not in ("call", "control", "last")):
            raise TalkError("talk on the other machine cannot do that", "Install the same version on both.")
        elif action == "control" and message.get("control") in ("stop", "pause", "resume", "mute"):
            controls.give(message["control"])
            channel.send({"done": True})
        elif action == "control":
            raise TalkError("the microphone is unmuted only on its own machine", "Run `talk unmute` there.")
        elif not is_guest and message.get("build") != self._build:  # whose requests may have any other form
            if not (isinstance(message.get("build"), str) and isinstance(message.get("settings"), dict)):
                raise malformed("build")
            agent = str(message["settings"].get("agent")) if action == "call" else ""
            self._admits(channel, partial(self._make_way, message["build"], agent))
        else:
            check_request(message)
            settings = guest_settings(message["settings"]) if is_guest else own_settings(message)
            if not self._admits(channel, partial(self._make_fit, None if is_guest else message, settings)):
                return
            if action == "call":
                self._converse(channel, message, settings, is_guest)
            else:
                self._run_errand(channel, message, settings)

    def _status(self) -> Message:
        dispatcher = self._dispatcher
        listening = [seat.box.agent for seat in dispatcher.seats if seat.listens(dispatcher.now)]
        speaking = [saying.seat.box.agent for saying in list(dispatcher.sayings)]
        return {"pid": os.getpid(), "build": self._build, "listening": listening, "speaking": speaking}

    def _admits(self, channel: Channel, decide: Callable[[Verdict], None]) -> bool:
        """Decided on the room's thread, since it may mean closing the room."""
        verdict: SimpleQueue[str | None] = SimpleQueue()
        self._jobs.post(partial(decide, verdict.put))
        if retry := verdict.get():
            channel.send({"retry": retry})
        return not retry

    def _serves_others(self, agent: str = "") -> bool:
        return bool(self._dispatcher.busy or self._errands or set(self._dispatcher.staying) - {agent})

    def _make_way(self, build: str, agent: str, verdict: Verdict) -> None:
        if self._serves_others(agent):
            return verdict("alone")
        diary.info("making way for %.40r", build)
        return self._leave_soon(partial(verdict, "anew"))

    def _make_fit(self, message: Message | None, settings: Settings, verdict: Verdict) -> None:
        self._used_at = time.monotonic()
        if message is None:
            return verdict(None)
        has_moved = message["surroundings"] != surroundings()
        overlaps = settings.audio_lock_disable and message.get("text") and self._dispatcher.sayings
        if overlaps or (has_moved and self._serves_others(settings.agent if message["action"] == "call" else "")):
            return verdict("alone")
        if self._idle_s or message["action"] == "start":
            self._idle_s = settings.service_idle_s

        def move() -> None:
            self._clear(TalkError("another command has changed the sound server", "Run the command again."))
            adopt(message["surroundings"])
            self._devices_are_current = False
            verdict(None)

        return self._when_closed.append(move) if has_moved else verdict(None)

    def _converse(self, channel: Channel, message: Message, settings: Settings, is_guest: bool) -> None:
        request = Request(settings, message["text"], message["wants"], message["conversation"])
        if not is_guest:  # whose clock is not ours
            request = request._replace(is_aside=message["is_aside"], began=message["began"])
        files = None
        if request.wants != "kept":  # on this thread, so that a bad file fails or holds up this command alone
            with notices.notices_to(partial(self._tell, settings.agent)):
                files = read_user_files(settings)
        channel.send({"accepted": True})
        outbox = Outbox(channel)
        call, cancelled = Call(request, outbox.send), False
        diary.info("%s: says %d characters, wants %s", settings.agent, len(request.text), request.wants)
        log.traces += [outbox.trace] * settings.debug
        self._jobs.post(partial(self._seat, call, files))
        while reply := channel.receive():
            cancelled |= "cancel" in reply
            if reply.get("taken") in get_args(Taken):
                self._jobs.post(partial(self._dispatcher.take_receipt, call, reply["taken"]))
        with suppress(ValueError):
            log.traces.remove(outbox.trace)
        outbox.close()
        self._jobs.post(partial(self._dispatcher.hang_up, call, cancelled))

    def _tell(self, agent: str, message: str) -> None:
        """Safe from any thread."""
        self._jobs.post(partial(self._dispatcher.tell, agent, message))

    def _seat(self, call: Call, files: UserFiles | None) -> None:
        jobs = self._jobs.with_notices_to(partial(self._tell, call.request.settings.agent))
        try:
            if not (self._devices_are_current or self._dispatcher.wake or self._dispatcher.busy):
                rescan()
            with notices.notices_to(lambda message: call.send({"notice": message})):
                resources = stage_for(call.request, jobs, files)
        except Exception as error:
            diary.error("refused: %s", error, exc_info=not isinstance(error, TalkError))
            self._devices_are_current = False
            call.finish(failure(error))
            return
        while self._untold and call.request.wants != "kept":
            call.send({"notice": self._untold.popleft()})
        self._dispatcher.arrive(call, resources)
        self._recorder.recover(call.request.settings)

    def _run_errand(self, channel: Channel, message: Message, settings: Settings) -> None:
        self._errands.add(channel)
        try:
            channel.send({"accepted": True})
            with notices.notices_to(lambda notice: channel.send({"notice": notice})):
                outcome = file_jobs.run(message, settings)
            channel.send({"outcome": outcome._asdict()})
        finally:
            self._used_at = time.monotonic()
            self._errands.remove(channel)
