"""The part of an agent's session that decides when each of its commands is answered, and with what.

It has no I/O or clock, and never changes the session's state.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from talk.agents import events as e
from talk.agents import wording
from talk.agents.call_gate import CallGate, Denial, Ruling, Situation
from talk.agents.identity import UNNAMED
from talk.agents.inbox import Inbox, ends_unfinished, is_continuation, joined, withdrawn
from talk.agents.outcome import MAYBE_ANOTHER_AGENT, MAYBE_SOMEONE_ELSE, OPEN_TURN, UNREAD, Outcome
from talk.agents.record import ENDED_STATES, LISTENING_STATES, OPEN_STATES, TALK_STOP, SessionRecord, State, Turn
from talk.agents.replies import Replies
from talk.agents.request import Request
from talk.settings import Settings

SILENT_SHARE = 0.9  # of the idle timeout, for which a microphone must have given only zeros to count as broken


class Moment(NamedTuple):
    """How things stand at a tick, in the session and around it."""

    now: float
    tick: e.Tick
    record: SessionRecord
    settings: Settings

    @property
    def user_may_go_on(self) -> bool:
        """Whether the user is saying something, or can be heard and has not been quiet for long."""
        can_be_heard = self.record.state in LISTENING_STATES and not self.tick.is_muted
        return self.tick.may_be_words or (can_be_heard and self.now < self.record.last_word_at + self.settings.hold_s)


@dataclass
class _Command:
    """A command that has arrived and has not been answered."""

    request: Request
    deadline: float = math.inf
    replied_at: float = 0.0  # when its text began to sound
    gaps: int = 0
    is_unspoken: bool = False
    outcome_at_deadline: Outcome | None = None  # for one that only speaks, while the speaker plays out its end

    def wait_from(self, now: float) -> None:
        self.deadline = now + (self.request.settings.wait_s or math.inf)


class Responder:
    """Holds one agent's unanswered commands, by their numbers. It shares the other three parts with the session."""

    def __init__(self, inbox: Inbox, replies: Replies, gate: CallGate, outlives_commands: bool) -> None:
        self.waiter: int | None = None  # the command that gets the next turn
        self._inbox = inbox
        self._replies = replies
        self._gate = gate
        self._outlives_commands = outlives_commands
        self._commands: dict[int, _Command] = {}

    @property
    def has_listening_command(self) -> bool:
        return self.waiter is not None and self._commands[self.waiter].request.listens

    # What happens to a command.

    def add(self, number: int, request: Request, now: float) -> None:
        """Takes in a command. One that listens becomes the waiter, as does a hook after a call if none is there."""
        command = _Command(request)
        self._commands[number] = command
        if not (request.wants == "fresh" and request.speaks):  # the time to answer a prompt runs from its end
            command.wait_from(now)
        only_collects = request.wants == "kept" and not (request.effect or request.subagent)
        if request.listens or (only_collects and self.waiter is None):
            self.waiter = number

    def forget(self, number: int) -> None:
        self._commands.pop(number, None)
        if number == self.waiter:
            self.waiter = None

    def respond(self, number: int, outcome: Outcome) -> e.Respond:
        self.forget(number)
        return e.Respond(number, outcome)

    def note_reply_started(self, number: int, now: float) -> None:
        self._commands[number].replied_at = now

    def note_reply_finished(self, number: int, event: e.ReplyFinished, now: float) -> None:
        command = self._commands[number]
        command.gaps = event.gaps
        if command.request.wants == "fresh":
            command.wait_from(now)
        elif command.request.wants == "nothing":
            command.outcome_at_deadline = Outcome("spoken", interrupted_after=event.interrupted_after, gaps=event.gaps)
            command.deadline = now + event.drain_s

    def give_way_to_continuation(self) -> Iterator[e.Action]:
        """Drops a reply to half a thought, if it has not begun. Its command returns the other half instead."""
        if self.waiter is None or not is_continuation(self._inbox.turns):
            return
        command = self._commands[self.waiter]
        if command.request.wants == "turn" and (action := self._replies.withdraw(self.waiter)):
            command.is_unspoken = True
            yield action

    def stop_speakers(self) -> Iterator[e.Action]:
        """Answers the commands that only speak, after `talk stop`."""
        for number, command in list(self._commands.items()):
            if command.request.wants == "nothing":
                yield self.respond(number, command.outcome_at_deadline or Outcome("ended", reason=TALK_STOP))

    # The answers at a tick.

    def answer_those_due(self, moment: Moment) -> Iterator[e.Action]:
        for number, command in list(self._commands.items()):
            if command.request.effect:
                yield from self._judge_call(number, moment)
            else:
                yield from self._respond_if_due(number, moment)

    def report_if_microphone_is_silent(self, number: int, moment: Moment) -> e.ReportSilentMicrophone | None:
        """Fails a command whose wait has run out through the microphone's fault, and not the user's silence."""
        is_listening = self._commands[number].request.listens and moment.record.state in LISTENING_STATES
        if not is_listening or self._replies.is_speaking(number) or self._inbox.turns:
            return None
        if moment.tick.zeros_s < SILENT_SHARE * (moment.settings.idle_timeout_s or math.inf):
            return None
        self.forget(number)
        return e.ReportSilentMicrophone(number)

    def _judge_call(self, number: int, moment: Moment) -> Iterator[e.Action]:
        """Answers the hook before a tool call, unless the call must wait."""
        command = self._commands[number]
        call = command.request
        is_late = moment.now >= command.deadline
        situation = Situation(moment.now, moment.tick, self._inbox.turns, moment.user_may_go_on, is_late)
        ruling = self._gate.judge(call, situation)
        if ruling is Ruling.HOLD:
            return
        # What is kept belongs to a command that waits for it, and never to a subagent.
        may_take = self.waiter is None and not (call.subagent or self._inbox.is_being_printed(moment.now))
        if not isinstance(ruling, Denial):
            has_news = bool(self._inbox.turns) or moment.record.state is State.ENDED
            delivers = may_take and has_news and call.effect != "speaks"
            yield self._deliver(number, moment) if delivers else self.respond(number, Outcome("waiting"))
        elif ruling.why == UNREAD and may_take:
            yield self._deliver(number, moment, UNREAD)
        elif ruling.why == OPEN_TURN:
            yield self.respond(number, Outcome("waiting", ruling.words, "hearing", denial=OPEN_TURN))
        else:
            yield self.respond(number, Outcome("denied", ruling.words, denial=ruling.why))

    def _respond_if_due(self, number: int, moment: Moment) -> Iterator[e.Action]:
        command = self._commands[number]
        wants = command.request.wants
        is_late = moment.now >= command.deadline
        # Without a service a turn under way would be lost, and for a prompt it would come too late.
        must_hear_out = moment.tick.user_talks and (wants == "fresh" or not self._outlives_commands)
        if is_late and wants == "fresh" and self._user_is_refusing(number, moment.tick):
            yield self.respond(number, Outcome("waiting", moment.tick.words_so_far, "hearing"))
        elif wants == "kept" and number != self.waiter:  # what is kept belongs to the command that waits
            yield self.respond(number, Outcome("waiting"))
        elif wants == "turn" and self._keeps_turns_back(moment):
            if is_late and self._outlives_commands:
                yield from self._give_up(number, moment)
        elif self._can_deliver(number, moment):
            yield self._deliver(number, moment)
        elif is_late and command.outcome_at_deadline:
            yield self.respond(number, command.outcome_at_deadline)
        elif is_late and not must_hear_out:
            yield from self._give_up(number, moment)

    def _keeps_turns_back(self, moment: Moment) -> bool:
        """Whether a command must wait while the user may go on, since no hook will do that afterwards."""
        if not (self._inbox.turns and moment.user_may_go_on):
            return False
        if moment.record.has_hooks:  # only a service keeps the microphone open for hooks
            return not self._outlives_commands
        return _is_unguarded_and_unfinished(self._inbox.turns, moment)

    def _user_is_refusing(self, number: int, tick: e.Tick) -> bool:
        """Whether the words so far refuse a prompt, which cannot wait for a turn that awaits its end phrase."""
        return not self._replies.is_speaking(number) and wording.refuses(tick.words_so_far)

    def _can_deliver(self, number: int, moment: Moment) -> bool:
        if number != self.waiter or self._replies.is_speaking(number) or self._inbox.is_being_printed(moment.now):
            return False
        command = self._commands[number]
        if command.request.wants == "kept" or moment.record.state in ENDED_STATES:
            return True
        if command.request.wants == "fresh":
            return any(turn.at >= command.replied_at for turn in self._inbox.turns)
        return bool(self._inbox.turns)

    def _deliver(self, number: int, moment: Moment, denial: str | None = None) -> e.Respond:
        """Answers the command with all the turns that are kept, and with the session's end if that has come."""
        command = self._commands[number]
        is_prompt = command.request.wants == "fresh"
        has_ended = moment.record.state in ENDED_STATES
        turns = self._inbox.hand_over(number, moment.now, tells_end=has_ended)
        if not is_prompt:  # at once, as another call may come before the receipt does
            self._gate.note_told(turns, moment.now)
        text = joined(turns)
        came_before_reply = any(turn.at < command.replied_at for turn in turns if not turn.doubt)
        last_doubt = turns[-1].doubt if turns else ""
        outcome = Outcome(
            outcome="ended" if has_ended else "turn" if text else "waiting",
            text=text,
            reason=moment.record.end_reason or last_doubt or None,
            interrupted_after=moment.record.interrupted_after,
            gaps=command.gaps,
            said_before=came_before_reply and not is_prompt,
            age_s=round(moment.now - turns[0].at) if turns else 0,
            continues=is_continuation(turns),
            unspoken=command.is_unspoken,
            withdrawn=withdrawn(turns),
            doubtful=joined(turns, MAYBE_SOMEONE_ELSE),
            unaddressed=joined(turns, MAYBE_ANOTHER_AGENT),
            unfinished=_is_unguarded_and_unfinished(turns, moment) and not has_ended,
            denial=denial,
        )
        self.forget(number)
        return e.Respond(number, outcome, turns)

    def _give_up(self, number: int, moment: Moment) -> Iterator[e.Action]:
        """Answers a command whose wait has run out."""
        was_speaking = self._replies.is_speaking(number)
        if report := self.report_if_microphone_is_silent(number, moment):
            yield report
            return
        if was_speaking and not self._outlives_commands:
            yield from self._replies.drop_those_of(number)
            yield self.respond(number, Outcome("waiting", reason="cut short"))
            return
        yield from self._replies.play_on_without(number, may_listen=moment.record.state in OPEN_STATES)
        # To be told to listen again would open the microphone.
        if moment.record.state in ENDED_STATES and self._can_deliver(number, moment):
            yield self._deliver(number, moment)
        else:
            yield self.respond(number, Outcome("waiting", reason=_why_waiting(was_speaking, moment.tick)))


def _is_unguarded_and_unfinished(turns: Sequence[Turn], moment: Moment) -> bool:
    """Whether an agent that no hook holds back would get what may be half a thought."""
    is_agent = moment.record.agent != UNNAMED or moment.settings.stay  # and not a script that only wants a transcript
    return is_agent and not moment.record.has_hooks and ends_unfinished(turns)


def _why_waiting(was_speaking: bool, tick: e.Tick) -> str | None:
    if was_speaking:
        return "speaking"
    if tick.is_muted:
        return "muted"
    if tick.is_asleep:
        return "asleep"
    return "hearing" if tick.is_addressee else None
