"""One agent's voice session, as a state machine: events in, actions out, with no I/O and no clock.

It is the same for the microphone and for the bus, in the service and without it. `record.py` names the states.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from talk.agents import events as e
from talk.agents.call_gate import CallGate, Denial, Ruling, Situation
from talk.agents.identity import UNNAMED
from talk.agents.inbox import Inbox, doubtful, ends_unfinished, is_continuation, joined, withdrawn
from talk.agents.outcome import MAYBE_SOMEONE_ELSE, OPEN_TURN, UNREAD, Outcome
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
from talk.agents.wording import is_filler, stops_work
from talk.settings import Settings
from talk.settings.turn import GOING_ON_S

RETRY_S = 120  # within which a command carries on from the one before it
FORGOTTEN_S = 1440  # without a command or an open microphone, after which a session is over whatever its state
NOTE_LISTENING_S = 60  # how often the record shows other processes that the microphone is still open
QUESTION_STANDS_S = 60  # for an agent that has not come back for its answer
AFTER_KILL_S = 0.4  # the user may have begun to speak just as a command was killed
TO_ANSWER_S = 2.5  # left to the user after a question
TO_FINISH_TURN_S = 1200  # beyond the time for staying, for a turn under way; a radio would never finish
LONGEST_TOOL_CALL_S = 7200  # a host sends no hook for a call that the user has broken off
SCRATCH_THAT = "Scratch that."
MISSED_WORDS = "the microphone was closed while you worked, and words may be missing"


class _Stay(Enum):
    NO = auto()
    YES = auto()
    LAPSED = auto()


@dataclass
class _Command:
    """One that has arrived and has not been answered."""

    request: Request
    deadline: float = math.inf
    replied_at: float = 0.0  # when its text began to sound
    gaps: int = 0
    is_unspoken: bool = False
    outcome_at_deadline: Outcome | None = None  # for one that only speaks, while the speaker plays out its end

    def wait_from(self, now: float) -> None:
        self.deadline = now + (self.request.settings.wait_s or math.inf)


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
        self._commands: dict[int, _Command] = {}
        self._waiter: int | None = None  # the command that gets the next turn
        self._tool_calls: dict[str, float] = {}  # those that are running, and since when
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
            self.agent,
            self._conversation,
            self._state,
            self._stay is not _Stay.NO,
            self._end_reason,
            self._ended_at,
            self._active_at,
            self._asked_at,
            self._engaged_at,
            self._quiet_since,
            self._inbox.turns,
            self._inbox.last_printed,
            self._replies.progress,
            self._interrupted_after,
            self._last_word_at,
            self._has_hooks,
            self._gate.record,
            self._listened_at,
            self._speed,
            self._volume,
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
        return self._waiter

    def is_attended(self, now: float) -> bool:
        """Whether the agent is there at this moment: one of its commands waits, or one of its tool calls runs."""
        runs_tool = any(now - since < LONGEST_TOOL_CALL_S for since in self._tool_calls.values())
        return self._waiter is not None or (runs_tool and self._state in OPEN_STATES)

    def claim(self, now: float) -> tuple[float, float]:
        """How strong its claim to the user's next words is. The last to ask wins, or else the last to be engaged."""
        if self._has_hooks and not self._asked_at and now < self._last_word_at + self._settings.hold_s:
            return self._last_word_at, self._engaged_at  # the rest of a thought must reach the calls that wait for it
        came_back = self._waiter is not None or now - self._active_at < QUESTION_STANDS_S
        question_stands = came_back or now < self._linger_until or self._replies.listens_without_command
        return self._asked_at if question_stands else 0.0, self._engaged_at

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
            case e.TurnHeard(turn) if turn.is_doubtful:
                self._hear_doubtful(turn)
            case e.TurnHeard(turn, last_word_at):
                yield from self._hear(turn, last_word_at)
            case e.TurnLost() if not self._has_listening_command:  # which is told itself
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
            case e.AnotherSessionBegan() if self._waiter is None:
                self._asked_at = 0.0
            case e.EndRequested(reason) if self._state in OPEN_STATES:
                self._end(State.ENDED, reason, self._now)
            case e.Stopped():
                yield from self._stop(event)
            case e.CatchUp(last_stop) if self._waiter is None and not self.wants_microphone:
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
    def _has_listening_command(self) -> bool:
        return self._waiter is not None and self._commands[self._waiter].request.listens

    @property
    def _is_lingering(self) -> bool:
        return self._now < max(self._linger_until, self._awaits_waking_until)

    def _follow_open_state(self) -> None:
        """In an open session, the state says which reason there is to listen, if any."""
        if self._state not in OPEN_STATES:
            return
        if self._has_listening_command:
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
        if (self.wants_microphone or self._has_listening_command) and record.state not in ENDED_STATES:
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
        for number, command in list(self._commands.items()):
            if command.request.wants == "nothing":
                yield self._respond(number, command.outcome_at_deadline or Outcome("ended", reason=TALK_STOP))
        self._end_by_stop(stop)

    def _end_by_stop(self, stop: e.Stopped) -> None:
        """After `talk stop` the agent's next reply does not listen, unless it gave that itself and so knows."""
        if self._state not in OPEN_STATES:
            return
        expects_more = self._waiter is not None or bool(self._inbox.turns)
        if stop.by and stop.by == self._conversation and not expects_more:
            self._become_idle()
        elif expects_more or self.wants_microphone:
            self._end(State.ENDED, TALK_STOP, stop.at)
        else:
            self._end(State.LAST_REPLY, TALK_STOP, stop.at)

    # The user's turns.

    def _hear(self, turn: Turn, last_word_at: float) -> Iterator[e.Action]:
        if turn.text:
            self._inbox.add(self._take_spoken(turn, last_word_at) if last_word_at else turn)
        self._asked_at = 0.0
        self._engaged_at = self._now
        self._user_has_spoken()
        yield from self._give_way_to_continuation()

    def _hear_doubtful(self, turn: Turn) -> None:
        """Keeps a doubtful turn, which answers no question and continues no turn. A "stop" in it counts."""
        if turn.text:
            self._inbox.add(turn._replace(is_filler=is_filler(turn.text)))
        if stops_work(turn.text):
            self._gate.note_turn(turn)
        self._user_has_spoken()

    def _take_spoken(self, turn: Turn, last_word_at: float) -> Turn:
        """Marks it as a filler or a continuation, and keeps the microphone open for the rest of it."""
        # In answer to a question even "okay" is an instruction, and a "but" may follow.
        is_awaited = bool(self._asked_at) and self._has_listening_command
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

    def _user_may_go_on(self, tick: e.Tick) -> bool:
        can_be_heard = self.wants_microphone and not tick.is_muted
        return tick.may_be_words or (can_be_heard and self._now < self._last_word_at + self._settings.hold_s)

    def _give_way_to_continuation(self) -> Iterator[e.Action]:
        """A reply to half a thought is not begun. Its command returns the other half instead."""
        if self._waiter is None or not is_continuation(self._inbox.turns):
            return
        command = self._commands[self._waiter]
        if command.request.wants == "turn" and (action := self._replies.withdraw(self._waiter)):
            command.is_unspoken = True
            yield action

    def _user_has_spoken(self) -> None:
        self._cue_is_due = False
        if self._quiet_since is not None:
            self._quiet_since = self._now

    # The commands.

    def _arrive(self, number: int, request: Request) -> Iterator[e.Action]:
        command = _Command(request)
        self._commands[number] = command
        self._active_at = self._now
        self._conversation = request.conversation or self._conversation
        if request.has_hooks or request.listens:
            self._has_hooks = request.has_hooks
        self._note_tool_calls(request)
        if not (request.wants == "fresh" and request.speaks):  # the time to answer a prompt runs from its end
            command.wait_from(self._now)
        if request.listens:
            yield from self._wait_for_turn(number, request)
        elif request.wants == "kept" and not (request.effect or request.subagent) and self._waiter is None:
            self._waiter = number
        if request.speaks and (action := self._replies.add(number, request)):
            yield action
            if self._is_soon_after_last_word(self._now):
                yield from self._give_way_to_continuation()
        elif request.wants == "nothing":
            self._replies.close()
            yield self._respond(number, Outcome("spoken"))

    def _note_tool_calls(self, request: Request) -> None:
        if request.listens:  # the agent is back from its work
            self._tool_calls.clear()
        if request.tool_started:
            self._tool_calls[request.tool_started] = self._now
        self._tool_calls.pop(request.tool_finished, None)

    def _wait_for_turn(self, number: int, request: Request) -> Iterator[e.Action]:
        if self._waiter is not None:
            yield from self._replies.play_on_without(self._waiter, may_listen=self._state in OPEN_STATES)
            yield self._respond(self._waiter, Outcome("replaced"))
        if self._asks_for_new_session(request):
            self._become_idle()
        self._waiter = number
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
            elif not self._has_listening_command:  # or that one must be told too
                self._become_idle()

    def _leave(self, number: int, cancelled: bool) -> Iterator[e.Action]:
        self._active_at = self._now
        self._inbox.confirm(number, "none")
        self._commands.pop(number, None)
        yield from self._replies.drop_those_of(number)
        if cancelled:
            self._replies.close()
        if number != self._waiter:
            return
        self._waiter = None
        if cancelled and self._state in OPEN_STATES:
            self._become_idle()
        elif self._state is State.WAITING:
            self._linger(self._now + AFTER_KILL_S)

    def _respond(self, number: int, outcome: Outcome) -> e.Respond:
        self._forget(number)
        return e.Respond(number, outcome)

    def _forget(self, number: int) -> None:
        del self._commands[number]
        if number == self._waiter:
            self._waiter = None

    # The replies.

    def _reply_started(self, number: int) -> None:
        reply = self._replies.start(number)
        if reply.listens:
            self._asked_at = self._now
        if reply.command is not None:
            self._commands[reply.command].replied_at = self._now

    def _reply_finished(self, event: e.ReplyFinished) -> None:
        reply = self._replies.finish(event.reply)
        if reply.listens:
            self._asked_at = self._now
            self._quiet_since = self._now
            self._interrupted_after = event.interrupted_after
            self._cue_is_due = not self._inbox.turns and event.interrupted_after is None
        if reply.command is None:
            if reply.listens:
                self._linger(self._now + TO_ANSWER_S)
            return
        command = self._commands[reply.command]
        command.gaps = event.gaps
        if command.request.wants == "fresh":
            command.wait_from(self._now)
        elif command.request.wants == "nothing":
            command.outcome_at_deadline = Outcome("spoken", interrupted_after=event.interrupted_after, gaps=event.gaps)
            command.deadline = self._now + event.drain_s

    # The passing of time.

    def _tick(self, tick: e.Tick) -> Iterator[e.Action]:
        if self.wants_microphone and self._now - self._listened_at > NOTE_LISTENING_S:
            self._listened_at = self._now
        if tick.is_asleep and self.wants_microphone:
            self._suspend_timeouts()
        yield from self._check_attendance(tick)
        yield from self._check_silence(tick)
        for number in list(self._commands):
            if self._commands[number].request.effect:
                yield from self._judge_call(number, tick)
            else:
                yield from self._respond_if_due(number, tick)

    def _suspend_timeouts(self) -> None:
        """The microphone stays open for the waking words. The record is stored at each change, so those are few."""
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
        if self._waiter is not None and self._heard_only_zeros(self._waiter, tick):
            yield self._report_silent_microphone(self._waiter)
        else:
            self._end(State.ENDED, SILENCE, self._now)

    def _judge_call(self, number: int, tick: e.Tick) -> Iterator[e.Action]:
        """Answers the hook before a tool call, unless the call must wait."""
        command = self._commands[number]
        call = command.request
        is_late = self._now >= command.deadline
        situation = Situation(self._now, tick, self._inbox.turns, self._user_may_go_on(tick), is_late)
        ruling = self._gate.judge(call, situation)
        if ruling is Ruling.HOLD:
            return
        # What is kept belongs to a command that waits for it, and never to a subagent.
        may_take = self._waiter is None and not (call.subagent or self._inbox.is_being_printed(self._now))
        if not isinstance(ruling, Denial):
            has_news = bool(self._inbox.turns) or self._state is State.ENDED
            delivers = may_take and has_news and call.effect != "speaks"
            yield self._deliver(number) if delivers else self._respond(number, Outcome("waiting"))
            return
        self._tool_calls.pop(call.tool_started, None)  # no hook will come after it
        if ruling.why == UNREAD and may_take:
            yield self._deliver(number, UNREAD)
        elif ruling.why == OPEN_TURN:
            yield self._respond(number, Outcome("waiting", ruling.words, "hearing", denial=OPEN_TURN))
        else:
            yield self._respond(number, Outcome("denied", ruling.words, denial=ruling.why))

    def _respond_if_due(self, number: int, tick: e.Tick) -> Iterator[e.Action]:
        command = self._commands[number]
        wants = command.request.wants
        is_late = self._now >= command.deadline
        awaits_rest = wants == "turn" and self._command_awaits_rest and self._user_may_go_on(tick)
        if is_late and wants == "fresh" and self._refuses_already(number, tick):
            yield self._respond(number, Outcome("waiting", tick.words_so_far, "hearing"))
        elif wants == "kept" and number != self._waiter:  # what is kept belongs to the command that waits
            yield self._respond(number, Outcome("waiting"))
        elif awaits_rest and self._inbox.turns:
            if is_late and self._outlives_commands:
                yield from self._give_up(number, tick)
        elif number == self._waiter and self._can_deliver(command):
            yield self._deliver(number)
        elif is_late and command.outcome_at_deadline:
            yield self._respond(number, command.outcome_at_deadline)
        # Without a service a turn under way would be lost, and for a prompt it would come too late.
        elif is_late and not (tick.user_talks and (wants == "fresh" or not self._outlives_commands)):
            yield from self._give_up(number, tick)

    @property
    def _command_awaits_rest(self) -> bool:
        """Whether a command keeps the turns back while the user may go on, as no hook will do that afterwards."""
        if self._has_hooks:  # they need the service to keep the microphone open
            return not self._outlives_commands
        return self._is_unguarded_and_unfinished(self._inbox.turns)

    def _is_unguarded_and_unfinished(self, turns: Sequence[Turn]) -> bool:
        is_agent = self.agent != UNNAMED or self._settings.stay  # and not a script that only wants a transcript
        return is_agent and not self._has_hooks and ends_unfinished(turns)

    def _refuses_already(self, number: int, tick: e.Tick) -> bool:
        """For a prompt, which cannot wait for a turn that stays open for long, as it does until an end phrase."""
        if not tick.words_so_far or self._replies.is_speaking(number):
            return False
        from talk.text.control_words import refuses

        return refuses(tick.words_so_far)

    def _can_deliver(self, command: _Command) -> bool:
        assert self._waiter is not None
        if self._replies.is_speaking(self._waiter) or self._inbox.is_being_printed(self._now):
            return False
        if command.request.wants == "kept" or self._state in ENDED_STATES:
            return True
        if command.request.wants == "fresh":
            return any(turn.at >= command.replied_at for turn in self._inbox.turns)
        return bool(self._inbox.turns)

    def _deliver(self, number: int, denial: str | None = None) -> e.Respond:
        command = self._commands[number]
        has_ended = self._state in ENDED_STATES
        turns = self._inbox.hand_over(number, self._now, tells_end=has_ended)
        if command.request.wants != "fresh":  # at once, as another call may come before the receipt does
            self._gate.note_told(turns, self._now)
        came_before_reply = any(turn.at < command.replied_at for turn in turns if not turn.is_doubtful)
        doubt = MAYBE_SOMEONE_ELSE if turns and turns[-1].is_doubtful else None
        outcome = Outcome(
            "ended" if has_ended else "turn" if joined(turns) else "waiting",
            joined(turns),
            self._end_reason or doubt,
            self._interrupted_after,
            command.gaps,
            said_before=came_before_reply and command.request.wants != "fresh",
            age_s=round(self._now - turns[0].at) if turns else 0,
            continues=is_continuation(turns),
            unspoken=command.is_unspoken,
            withdrawn=withdrawn(turns),
            doubtful=doubtful(turns),
            unfinished=self._is_unguarded_and_unfinished(turns) and not has_ended,
            denial=denial,
        )
        if command.request.listens:
            self._awaits_waking_until = 0.0
        self._forget(number)
        return e.Respond(number, outcome, turns)

    def _give_up(self, number: int, tick: e.Tick) -> Iterator[e.Action]:
        """The command's wait has run out."""
        command = self._commands[number]
        was_speaking = self._replies.is_speaking(number)
        if self._heard_only_zeros(number, tick):
            yield self._report_silent_microphone(number)
            return
        if was_speaking and not self._outlives_commands:
            yield from self._replies.drop_those_of(number)
            yield self._respond(number, Outcome("waiting", reason="cut short"))
            return
        yield from self._replies.play_on_without(number, may_listen=self._state in OPEN_STATES)
        # To be told to listen again would open the microphone.
        if number == self._waiter and self._state in ENDED_STATES and self._can_deliver(command):
            yield self._deliver(number)
            return
        reason = None
        if was_speaking:
            reason = "speaking"
        elif tick.is_muted:
            reason = "muted"
        elif tick.is_asleep:
            reason = "asleep"
        elif tick.is_addressee:
            reason = "hearing"
        yield self._respond(number, Outcome("waiting", reason=reason))

    def _heard_only_zeros(self, number: int, tick: e.Tick) -> bool:
        """Whether a wait that has run out is the microphone's fault, and not the user's silence."""
        is_listening = self._commands[number].request.listens and self.wants_microphone
        if not is_listening or self._replies.is_speaking(number) or self._inbox.turns:
            return False
        return tick.zeros_s >= 0.9 * (self._settings.idle_timeout_s or math.inf)

    def _report_silent_microphone(self, number: int) -> e.ReportSilentMicrophone:
        self._quiet_since = None
        self._forget(number)
        return e.ReportSilentMicrophone(number)
