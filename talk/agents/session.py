"""One agent's voice session, as a state machine: events in, actions out, with no I/O and no clock.

It is the same for the microphone and for the bus, in the service and without it. `record.py` names the states, and
every change of state is here. Four parts keep the rest: the `Inbox` has the user's turns, `Replies` the agent's texts,
the `CallGate` its tool calls, and the `Responder` its unanswered commands.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from talk.agents import events as e
from talk.agents.call_gate import CallGate
from talk.agents.inbox import Inbox, joined
from talk.agents.outcome import Outcome
from talk.agents.record import (
    ENDED_STATES,
    LISTENING_STATES,
    OPEN_STATES,
    SILENCE,
    TALK_STOP,
    SessionRecord,
    State,
    Turn,
)
from talk.agents.replies import Replies
from talk.agents.request import Request
from talk.agents.responder import Moment, Responder
from talk.agents.wording import has_stop, is_filler
from talk.settings import Settings
from talk.settings.turn import GOING_ON_S

RETRY_S = 120  # within which a command carries on from the one before it
FORGOTTEN_S = 1440  # without a command or an open microphone, after which a session is over whatever its state
NOTE_LISTENING_S = 60  # how often the record shows other processes that the microphone is still open
QUESTION_STANDS_S = 60  # for an agent that has not come back for its answer
AFTER_KILL_S = 0.4  # the user may have begun to speak just as a command was killed
TO_ANSWER_S = 2.5  # left to the user after a question
TO_FINISH_TURN_S = 1200  # that a turn may run past `stay_timeout_s`; without a limit, a radio would never end
SCRATCH_THAT = "Scratch that."
MISSED_WORDS = "the microphone was closed while you worked, and words may be missing"


class _Stay(Enum):
    NO = auto()
    YES = auto()
    LAPSED = auto()


class Claim(NamedTuple):
    """An agent's claim to the user's next words. The greater wins: the last to ask, or else the last to be engaged."""

    asked_at: float  # 0 if no question of its stands
    engaged_at: float


class AgentSession:
    def __init__(self, record: SessionRecord, outlives_commands: bool = False) -> None:
        """`outlives_commands`: it is in the service, where a reply can play on and the microphone stay open."""
        self.agent = record.agent
        self._outlives_commands = outlives_commands
        self._now = 0.0
        self._state = State.IDLE
        self._stay = _Stay.NO
        self._settings = Settings()  # those of its latest command that listened
        self._inbox = Inbox()
        self._replies = Replies()
        self._gate = CallGate()
        self._responder = Responder(self._inbox, self._replies, self._gate, outlives_commands)
        self._linger_until = 0.0
        self._awaits_waking_until = 0.0  # the agent need not poll during sleep, and may come back late
        self._is_hearing_out = False
        self._cue_is_due = False
        self._quiet_since: float | None = None
        self._adopt(record)

    @property
    def state(self) -> State:
        return self._state

    @property
    def record(self) -> SessionRecord:
        return SessionRecord(
            agent=self.agent,
            conversation=self._conversation,
            state=self._state,
            stays=self._stay is not _Stay.NO,
            end_reason=self._end_reason,
            ended_at=self._ended_at,
            active_at=self._active_at,
            asked_at=self._asked_at,
            engaged_at=self._engaged_at,
            quiet_since=self._quiet_since,
            turns=self._inbox.turns,
            last_printed=self._inbox.last_printed,
            reply=self._replies.progress,
            interrupted_after=self._interrupted_after,
            last_word_at=self._last_word_at,
            has_hooks=self._has_hooks,
            gate=self._gate.record,
            listened_at=self._listened_at,
            speed=self._speed,
            volume=self._volume,
        )

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def wants_microphone(self) -> bool:
        return self._state in LISTENING_STATES

    @property
    def is_staying(self) -> bool:
        return self._stay is _Stay.YES

    @property
    def wants_cue(self) -> bool:
        return self._cue_is_due

    @property
    def waiter(self) -> int | None:
        """The command that gets the next turn."""
        return self._responder.waiter

    def is_attended(self, now: float) -> bool:
        """Whether the agent is there at this moment: one of its commands waits, or one of its tool calls runs."""
        return self.waiter is not None or (self._gate.has_running_call(now) and self._state in OPEN_STATES)

    def claim(self, now: float) -> Claim:
        if self._has_hooks and not self._asked_at and now < self._last_word_at + self._settings.hold_s:
            # The rest of a thought must reach the calls that wait for it.
            return Claim(self._last_word_at, self._engaged_at)
        came_back = self.waiter is not None or now - self._active_at < QUESTION_STANDS_S
        question_stands = came_back or now < self._linger_until or self._replies.listens_without_command
        return Claim(self._asked_at if question_stands else 0.0, self._engaged_at)

    def handle(self, event: e.Event, now: float) -> list[e.Action]:
        self._now = now
        actions = list(self._take_in(event))
        self._follow_open_state()
        return actions

    def _take_in(self, event: e.Event) -> Iterator[e.Action]:
        match event:
            case e.CommandArrived(command, request):
                yield from self._arrive(command, request)
            case e.Printed():
                self._printed(event)
            case e.CommandLeft(command, cancelled):
                yield from self._leave(command, cancelled)
            case e.ReplyStarted(reply):
                self._reply_started(reply)
            case e.ReplyAdvanced(reply, chunks_played, is_posted):
                self._replies.advance(reply, chunks_played, is_posted)
            case e.ReplyFinished():
                self._reply_finished(event)
            case e.ReplyFailed(reply):
                yield self._replies.drop(reply)
            case e.CuePlayed():
                self._cue_is_due = False
            case e.TurnHeard(turn) if turn.doubt:
                self._hear_doubtful(turn)
            case e.TurnHeard(turn, last_word_at):
                yield from self._hear(turn, last_word_at)
            case e.TurnLost() if not self._responder.has_listening_command:  # such a command gets the error itself
                self._gate.note_lost_turn()
            case e.TurnWithdrawn(turn):
                self._withdraw(turn)
            case e.TurnClaimed(turn):
                self._inbox.withdraw(turn.at)
                yield from self._hear(Turn(self._now, turn.text), self._now)
            case e.PlaybackChanged(speed, volume) if self._state in OPEN_STATES:
                self._speed = speed
                self._volume = volume
            case e.TurnWentElsewhere():
                self._user_has_spoken()
            case e.AnotherSessionBegan() if self.waiter is None:
                self._asked_at = 0.0
            case e.EndRequested(reason) if self._state in OPEN_STATES:
                self._end(State.ENDED, reason, self._now)
            case e.Stopped():
                yield from self._stop(event)
            case e.CatchUp(last_stop) if self.waiter is None and not self.wants_microphone:
                self._catch_up(last_stop)
            case e.Reloaded(record):
                self._adopt(record)
            case e.StayResumed(settings) if self._state in (State.SUSPENDED, State.WORKING):
                self._settings = settings
                self._stay = _Stay.YES
                self._quiet_since = self._now
                self._cue_is_due = True
            case e.StayResumed() if self.wants_microphone:  # its own command has reached the new service first
                self._stay = _Stay.YES
            case e.HostExited() if self._stay is _Stay.YES:
                self._stay = _Stay.LAPSED
                yield e.Notify(f"{MISSED_WORDS}: the MCP client had gone.")
            case e.SettingsChanged(settings):
                self._settings = settings
            case e.MicrophoneLost():
                self._let_microphone_close()
            case e.Tick():
                yield from self._tick(event)

    # The states.

    @property
    def _is_lingering(self) -> bool:
        return self._now < max(self._linger_until, self._awaits_waking_until)

    def _follow_open_state(self) -> None:
        """In an open session, the state says which reason there is to listen, if any."""
        if self._state not in OPEN_STATES:
            return
        if self._responder.has_listening_command:
            self._state = State.WAITING
        elif self._stay is _Stay.YES:
            self._state = State.STAYING
        elif self._is_hearing_out or self._replies.listens_without_command or self._is_lingering:
            self._state = State.LINGERING
        elif self._stay is _Stay.LAPSED:
            self._state = State.SUSPENDED
        else:
            self._state = State.WORKING

    def _end(self, state: State, reason: str | None, at: float) -> None:
        self._state = state
        self._end_reason = reason
        self._ended_at = at
        self._let_microphone_close()

    def _become_idle(self) -> None:
        self._end(State.IDLE, None, 0.0)
        self._gate.note_session_over()
        self._speed = 1.0
        self._volume = 1.0
        self._quiet_since = None

    def _linger(self, until: float) -> None:
        self._linger_until = max(self._linger_until, until)

    def _let_microphone_close(self) -> None:
        self._stay = _Stay.NO
        self._linger_until = 0.0
        self._awaits_waking_until = 0.0
        self._is_hearing_out = False
        self._replies.stop_listening()

    def _adopt(self, record: SessionRecord) -> None:
        """Takes over a stored record. That never opens the microphone, and closes it only if the session is over."""
        self._conversation = record.conversation
        self._active_at = record.active_at
        self._asked_at = record.asked_at
        self._engaged_at = record.engaged_at
        self._quiet_since = record.quiet_since
        self._interrupted_after = record.interrupted_after
        self._inbox.turns = record.turns
        self._inbox.last_printed = record.last_printed
        self._replies.progress = record.reply
        self._last_word_at = record.last_word_at
        self._has_hooks = record.has_hooks
        self._gate.record = record.gate
        self._listened_at = record.listened_at
        self._speed = record.speed
        self._volume = record.volume
        if (self.wants_microphone or self._responder.has_listening_command) and record.state not in ENDED_STATES:
            return
        self._end(record.state, record.end_reason, record.ended_at)
        if record.state in OPEN_STATES:
            self._stay = _Stay.LAPSED if record.stays else _Stay.NO
            self._state = State.SUSPENDED if record.stays else State.WORKING

    def _catch_up(self, last_stop: e.Stopped) -> None:
        """Forgets what no longer holds after so long, and obeys a `talk stop` that came meanwhile."""
        self._inbox.forget_old(self._now)
        if self._now - self._active_at > RETRY_S:
            self._replies.close()
            self._quiet_since = None
        if last_stop.at > self._active_at:
            self._end_by_stop(last_stop)
        if self._now - max(self._active_at, self._ended_at, self._listened_at) > FORGOTTEN_S and not self._inbox.turns:
            self._become_idle()
            self._interrupted_after = None

    def _stop(self, stop: e.Stopped) -> Iterator[e.Action]:
        yield from self._replies.drop_all()
        self._replies.close()
        yield from self._responder.stop_speakers()
        self._end_by_stop(stop)

    def _end_by_stop(self, stop: e.Stopped) -> None:
        """After `talk stop` the agent's next reply does not listen, unless it gave that itself and so knows."""
        if self._state not in OPEN_STATES:
            return
        expects_more = self.waiter is not None or bool(self._inbox.turns)
        if stop.by and stop.by == self._conversation and not expects_more:
            self._become_idle()
        elif expects_more or self.wants_microphone:
            self._end(State.ENDED, TALK_STOP, stop.at)
        else:
            self._end(State.LAST_REPLY, TALK_STOP, stop.at)

    # The user's turns.

    def _hear(self, turn: Turn, last_word_at: float) -> Iterator[e.Action]:
        if turn.text:
            self._inbox.add(self._note_spoken(turn, last_word_at) if last_word_at else turn)
        self._asked_at = 0.0
        self._engaged_at = self._now
        self._user_has_spoken()
        yield from self._responder.give_way_to_continuation()

    def _hear_doubtful(self, turn: Turn) -> None:
        """Keeps a doubtful turn, which answers no question and continues no turn. A "stop" in it counts."""
        if turn.text:
            self._inbox.add(turn._replace(is_filler=is_filler(turn.text)))
        if has_stop(turn.text):
            self._gate.note_turn(turn)
        self._user_has_spoken()

    def _note_spoken(self, turn: Turn, last_word_at: float) -> Turn:
        """Returns the turn marked as a filler or a continuation, and keeps the microphone open for the rest of it."""
        # In answer to a question even "okay" is an instruction, and a "but" may follow.
        is_awaited = bool(self._asked_at) and self._responder.has_listening_command
        if is_filler(turn.text) and not is_awaited:
            return turn._replace(is_filler=True)
        follows_question = 0 < self._asked_at <= turn.at
        continues = self._is_soon_after_last_word(turn.at) and not follows_question
        self._last_word_at = last_word_at
        self._gate.note_turn(turn)
        if self._has_hooks and self._outlives_commands and self._state in OPEN_STATES:
            self._linger(last_word_at + self._settings.hold_s)
        return turn._replace(continues=continues)

    def _withdraw(self, turn: Turn) -> None:
        """A turn that the agent does not have yet simply goes. Otherwise it is told, as by one more turn."""
        self._user_has_spoken()
        if not self._inbox.withdraw(turn.at):
            withdrawal = Turn(self._now, SCRATCH_THAT, withdraws=turn.text)
            self._gate.note_turn(withdrawal)
            self._inbox.add(withdrawal)

    def _is_soon_after_last_word(self, at: float) -> bool:
        return at - self._last_word_at <= max(GOING_ON_S, self._settings.hold_s)

    def _user_has_spoken(self) -> None:
        self._cue_is_due = False
        if self._quiet_since is not None:
            self._quiet_since = self._now

    # The commands.

    def _arrive(self, number: int, request: Request) -> Iterator[e.Action]:
        self._active_at = self._now
        self._conversation = request.conversation or self._conversation
        if request.has_hooks or request.listens:
            self._has_hooks = request.has_hooks
        self._gate.note_request(request, self._now)
        if request.listens:
            yield from self._replace_waiter()
            self._begin_waiting(request)
        self._responder.add(number, request, self._now)
        if request.speaks and (action := self._replies.add(number, request)):
            yield action
            if self._is_soon_after_last_word(self._now):
                yield from self._responder.give_way_to_continuation()
        elif request.wants == "nothing":
            self._replies.close()
            yield self._responder.respond(number, Outcome("spoken"))

    def _replace_waiter(self) -> Iterator[e.Action]:
        if self.waiter is not None:
            yield from self._replies.play_on_without(self.waiter, may_listen=self._state in OPEN_STATES)
            yield self._responder.respond(self.waiter, Outcome("replaced"))

    def _begin_waiting(self, request: Request) -> None:
        if self._asks_for_new_session(request):
            self._become_idle()
        self._awaits_waking_until = 0.0
        self._settings = request.settings
        if self._state in ENDED_STATES:
            return
        if self._state is State.IDLE or request.text:
            self._engaged_at = self._now
        was_already_listening = self.wants_microphone and self._quiet_since is not None
        self._cue_is_due = not (self._inbox.turns or was_already_listening)
        if request.settings.stay and self._outlives_commands:
            self._stay = _Stay.YES
        elif self._stay is _Stay.LAPSED:
            self._stay = _Stay.NO
        if self._quiet_since is None:
            self._quiet_since = self._now
        self._state = State.WAITING

    def _asks_for_new_session(self, request: Request) -> bool:
        """Only a plain `listen` does, once the agent knows of the end or the user has had time to ask again."""
        if request.text:
            return False
        ended_long_ago = self._now - self._ended_at > RETRY_S and not self._inbox.turns
        return self._state is State.LAST_REPLY or (self._state is State.ENDED and ended_long_ago)

    def _printed(self, event: e.Printed) -> None:
        handover = self._inbox.confirm(event.command, event.taken)
        if not handover or event.taken != "all":
            return
        self._gate.note_told(handover.turns, handover.at)
        self._interrupted_after = None
        if handover.turns or handover.tells_end:
            self._replies.close()
        if handover.turns and not self.is_staying:
            self._quiet_since = None
        if handover.tells_end and self._state in ENDED_STATES:
            if joined(handover.turns):  # the reply to those parting words is still to come
                self._state = State.LAST_REPLY
            elif not self._responder.has_listening_command:  # a command that waits must be told too
                self._become_idle()

    def _leave(self, number: int, cancelled: bool) -> Iterator[e.Action]:
        self._active_at = self._now
        self._inbox.confirm(number, "none")
        was_waiter = number == self.waiter
        self._responder.forget(number)
        yield from self._replies.drop_those_of(number)
        if cancelled:
            self._replies.close()
        if not was_waiter:
            return
        if cancelled and self._state in OPEN_STATES:
            self._become_idle()
        elif self._state is State.WAITING:
            self._linger(self._now + AFTER_KILL_S)

    # The replies.

    def _reply_started(self, number: int) -> None:
        reply = self._replies.start(number)
        if reply.listens:
            self._asked_at = self._now
        if reply.command is not None:
            self._responder.note_reply_started(reply.command, self._now)

    def _reply_finished(self, event: e.ReplyFinished) -> None:
        reply = self._replies.finish(event.reply)
        if reply.listens:
            self._asked_at = self._now
            self._quiet_since = self._now
            self._interrupted_after = event.interrupted_after
            self._cue_is_due = not self._inbox.turns and event.interrupted_after is None
        if reply.command is not None:
            self._responder.note_reply_finished(reply.command, event, self._now)
        elif reply.listens:
            self._linger(self._now + TO_ANSWER_S)

    # The passing of time.

    def _tick(self, tick: e.Tick) -> Iterator[e.Action]:
        if self.wants_microphone and self._now - self._listened_at > NOTE_LISTENING_S:
            self._listened_at = self._now
        if tick.is_asleep and self.wants_microphone:
            self._suspend_timeouts()
        yield from self._check_attendance(tick)
        yield from self._check_silence(tick)
        yield from self._answer_commands(tick)

    def _moment(self, tick: e.Tick) -> Moment:
        return Moment(self._now, tick, self.record, self._settings)

    def _answer_commands(self, tick: e.Tick) -> Iterator[e.Action]:
        listening_command = self.waiter if self._responder.has_listening_command else None
        for action in self._responder.answer_those_due(self._moment(tick)):
            match action:
                case e.ReportSilentMicrophone():
                    self._quiet_since = None
                case e.Respond(command, turns=turns) if turns and command == listening_command:
                    self._awaits_waking_until = 0.0
            yield action

    def _suspend_timeouts(self) -> None:
        """Keeps the microphone open for the waking words. `quiet_since` moves seldom, as each change is stored."""
        if self._outlives_commands:
            self._awaits_waking_until = self._now + self._settings.stay_timeout_s
        if self._quiet_since is not None and self._now - self._quiet_since > NOTE_LISTENING_S:
            self._quiet_since = self._now

    def _check_attendance(self, tick: e.Tick) -> Iterator[e.Action]:
        """The microphone does not stay open for agents that have all gone."""
        overdue_s = tick.unattended_s - self._settings.stay_timeout_s
        # Hearing a turn out keeps the microphone open, but never opens it.
        self._is_hearing_out = tick.is_addressee and self.wants_microphone and overdue_s <= TO_FINISH_TURN_S
        if self._stay is _Stay.YES and overdue_s > 0:
            self._stay = _Stay.LAPSED
            yield e.Notify(f"{MISSED_WORDS}: no command or hook came for {self._settings.stay_timeout_s:g} s.")

    def _check_silence(self, tick: e.Tick) -> Iterator[e.Action]:
        timeout_s = self._settings.idle_timeout_s
        if not (timeout_s and self.wants_microphone) or tick.user_talks or tick.is_speech_queued or tick.is_asleep:
            return
        if self._quiet_since is None or self._now - self._quiet_since < timeout_s:
            return
        waiter = self.waiter
        if waiter is not None and (
            report := self._responder.report_if_microphone_is_silent(waiter, self._moment(tick))
        ):
            self._quiet_since = None
            yield report
        else:
            self._end(State.ENDED, SILENCE, self._now)
