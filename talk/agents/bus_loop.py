"""An agent's session with the bus as its source of turns: `bus wait`, and `listen` and `speak` with no microphone."""

import os
from collections.abc import Callable
from copy import replace
from itertools import islice
from pathlib import Path

from talk.agents import events, store
from talk.agents.clock import SessionClock
from talk.agents.outcome import Outcome
from talk.agents.record import OPEN_STATES, STOP_PHRASE, SessionRecord, Turn
from talk.agents.request import Request
from talk.agents.session import AgentSession
from talk.bus.message import USER, Message
from talk.bus.read_state import ReadState
from talk.bus.reader import Reader, Unread, open_reader
from talk.bus.relay_presence import RelayPresence
from talk.cancel import NEVER, Cancel
from talk.fs import retry_if_shared, write_atomic
from talk.notices import notice
from talk.paths import user_path
from talk.session.controls import ControlWatcher, last_stop
from talk.settings.agents import BusSettings

COMMAND = 1  # the only one that this session sees
MOST_AT_ONCE = 100  # the hosts cut a command's output short, and the rest would be lost
RELAY_GRACE_S = 2
NO_RELAY = (
    "nothing is passing the user's speech to this bus, so only other agents' posts can arrive. "
    "To be heard, the user must start `talk loop --bus` on it, where the microphone is."
)


def last_printed(settings: BusSettings) -> str:
    record = store.read(_record_path(settings))
    return record.last_printed if record else ""


def _record_path(settings: BusSettings) -> Path:
    """The record is kept on the bus, which may be all that a sandboxed agent can write to."""
    return ReadState(user_path(settings.bus_dir), settings.agent).folder / "session"


class BusLoop:
    def __init__(
        self, request: Request, deliver: Callable[[Outcome, list[Message]], None], say: Callable[[], Outcome] | None
    ) -> None:
        """`say` plays and posts the request's text.

        Without it this is no voice session: nothing is remembered, no stop phrase counts, and no message is too old.
        """
        settings = request.settings
        self._deliver = deliver
        self._say = say
        self._now = SessionClock().now
        self._stops = ControlWatcher(["stop"])
        # Opened before the agent's own post, so that one who starts from now cannot miss a prompt answer.
        self._reader: Reader = open_reader(settings, reach_s=settings.idle_timeout_s if say else 0)
        if settings.bus_timeout_s is not None:
            settings = replace(settings, idle_timeout_s=settings.bus_timeout_s)
        self._request = request._replace(settings=replace(settings, silent=False))  # its text is posted in any case
        self._record_path = _record_path(settings)
        record = store.read(self._record_path) if say else None
        self._session = AgentSession(record or SessionRecord(settings.agent))
        self._waiter_path = self._reader.marks.folder / "waiter"
        self._token = os.urandom(8)
        self._relay = RelayPresence(user_path(settings.bus_dir)) if say else None

    def run(self, cancel: Cancel = NEVER) -> None:
        self._tell(events.CatchUp(events.Stopped(*last_stop())))
        if self._say and self._session.state not in OPEN_STATES:
            self._skip_ended_sessions()
        # The token replaces any older waiting command before the text is spoken, or that could take the answer.
        write_atomic(self._waiter_path, self._token)
        for action in self._tell(events.CommandArrived(COMMAND, self._request)):
            if isinstance(action, events.Speak) and not self._speak():
                return
        self._save()
        began = self._now()
        while not self._poll():
            cancel.raise_if_requested()
            if self._now() - began > RELAY_GRACE_S:
                self._mention_missing_relay()

    def _speak(self) -> bool:
        """Says the text. Returns False if the command ends there, as its wait has run out or someone has stopped it."""
        assert self._say
        outcome = self._say()
        if outcome.outcome != "spoken":
            self._deliver(outcome, [])
            return False
        self._tell(events.ReplyFinished(COMMAND))
        return True

    def _poll(self) -> bool:
        """Looks for messages once. True when the command has been answered."""
        found = list(islice(self._reader.poll(), MOST_AT_ONCE)) if self._session.wants_microphone else []
        if retry_if_shared(self._waiter_path.read_bytes) != self._token:
            self._deliver(Outcome("replaced"), [])
            return True
        if not found:
            if self._stops.news():
                self._tell(events.Stopped(*last_stop()))
            return self._respond_if_due([], [])
        with self._reader.exclusive():
            found = [unread for unread in found if self._reader.is_unread(unread)]
            return self._respond_if_due(found, self._hear(found))

    def _hear(self, found: list[Unread]) -> list[Message]:
        """Gives the session those messages as turns, and returns them without any stop phrase."""
        messages = []
        user_has_stopped = False
        for unread in found:
            text, has_stop_phrase = self._without_stop_phrase(unread.message)
            if unread.message.agent == USER:  # if they have spoken again since, the session goes on
                user_has_stopped = has_stop_phrase
            if text:
                messages.append(unread.message._replace(text=text))
                self._tell(events.TurnHeard(Turn(self._now(), text)))
        if user_has_stopped:
            self._tell(events.EndRequested(STOP_PHRASE))
        return messages

    def _respond_if_due(self, found: list[Unread], messages: list[Message]) -> bool:
        for action in self._tell(events.Tick()):
            if isinstance(action, events.Respond):
                self._deliver(action.outcome, messages)
                if action.outcome.outcome == "waiting":
                    self._mention_missing_relay()
                for unread in found:
                    self._reader.mark(unread)
                self._tell(events.Printed(COMMAND, "all"))
                self._tell(events.CommandLeft(COMMAND))
                self._save()
                return True
        return False

    def _without_stop_phrase(self, message: Message) -> tuple[str, bool]:
        if not (self._say and message.agent == USER):
            return message.text, False
        from talk.text.stop_phrases import split_stop

        return split_stop(message.text, self._request.settings.stop_phrases)

    def _skip_ended_sessions(self) -> None:
        """What the user said before a stop phrase was for whoever was in that session."""
        passed: list[Unread] = []
        for unread in list(self._reader.unread(patient=True)):
            passed.append(unread)
            _, has_stop_phrase = self._without_stop_phrase(unread.message)
            if has_stop_phrase:
                for each in passed:
                    self._reader.mark(each)
                passed.clear()

    def _mention_missing_relay(self) -> None:
        if self._relay and not self._relay.is_running():
            notice(NO_RELAY)
            self._relay = None  # once is enough

    def _tell(self, event: events.Event) -> list[events.Action]:
        return self._session.handle(event, self._now())

    def _save(self) -> None:
        """Stores the record. Never call it while that holds turns: they stay unread on the bus until printed."""
        if self._say:
            store.save(self._session.record, self._record_path)
