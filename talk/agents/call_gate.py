"""The part of an agent's session that decides whether a tool call runs, waits or is denied. It has no I/O or clock.

A batch is the calls of one answer of the model. It reads nothing between them, so whatever it is told in the course of
a batch is unread for the rest. The hook finds out when the model was asked for the answer, and that tells them apart.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from talk.agents.events import Tick
from talk.agents.inbox import attributed, without_fillers
from talk.agents.outcome import BATCH, LOST_TURN, OPEN_TURN, SUBAGENT, UNREAD, WITHDRAWN
from talk.agents.record import GateRecord, Subagent, Turn
from talk.agents.request import Request
from talk.agents.wording import halts, has_stop

MOST_SUBAGENTS = 50  # that are remembered
LONGEST_CALL_S = 7200  # a host sends no hook for a call that the user has broken off


class Ruling(Enum):
    RUN = auto()
    HOLD = auto()


class Denial(NamedTuple):
    why: str  # one of the reasons in `outcome.py`
    words: str  # the user's, to quote to the agent


class Situation(NamedTuple):
    """How things stand with the user when a call is judged."""

    now: float
    tick: Tick
    kept: Sequence[Turn]
    may_go_on: bool  # they are saying something, or have not been quiet for long
    is_late: bool  # the call may be held no longer


class CallGate:
    def __init__(self) -> None:
        self.record = GateRecord()
        self._running_since: dict[str, float] = {}  # by the id of each call that has begun and not ended

    def has_running_call(self, now: float) -> bool:
        return any(now - since < LONGEST_CALL_S for since in self._running_since.values())

    def note_request(self, request: Request, now: float) -> None:
        if request.listens:  # the agent is back from its work
            self._running_since.clear()
        if request.tool_started:
            self._running_since[request.tool_started] = now
        self._running_since.pop(request.tool_finished, None)

    def note_turn(self, turn: Turn) -> None:
        self.record = self.record._replace(withdrawn=turn.withdraws)
        if has_stop(turn.text) or turn.withdraws:
            stopped = tuple(subagent._replace(is_stopped=True) for subagent in self.record.subagents)
            self.record = self.record._replace(stops_subagents=True, subagents=stopped)

    def note_lost_turn(self) -> None:
        self.record = self.record._replace(has_lost_turn=True)

    def note_told(self, turns: Sequence[Turn], at: float) -> None:
        if words := attributed(without_fillers(turns)):
            self.record = self.record._replace(told=words, told_at=at, has_lost_turn=False)

    def note_session_over(self) -> None:
        self.record = self.record._replace(stops_subagents=False, has_lost_turn=False, subagents=(), withdrawn="")

    def judge(self, call: Request, situation: Situation) -> Ruling | Denial:
        ruling = self._judge_subagent(call, situation) if call.subagent else self._judge_agent(call, situation)
        if isinstance(ruling, Denial):  # no hook will come after it
            self._running_since.pop(call.tool_started, None)
        return ruling

    def _judge_agent(self, call: Request, situation: Situation) -> Ruling | Denial:
        self.record = self.record._replace(read_until=max(self.record.read_until, call.asked_at))
        told_too_late = self.record.told if call.asked_at < self.record.told_at else ""
        if call.asked_at < self.record.denied_at:
            return Denial(BATCH, told_too_late)
        if call.effect == "speaks":
            return Ruling.RUN
        changes = call.effect == "changes"
        ruling = self._judge_by_turns(changes, told_too_late, situation) or _judge_by_speech(changes, situation)
        if isinstance(ruling, Denial):
            self.record = self.record._replace(denied_at=situation.now, withdrawn="")
        elif ruling is Ruling.RUN and changes:  # the agent has decided to go on, perhaps with a new subagent
            self.record = self.record._replace(stops_subagents=False)
        return ruling

    def _judge_by_turns(self, changes: bool, told_too_late: str, situation: Situation) -> Ruling | Denial | None:
        """Judges a call by the turns that the model had not read. None if those have no bearing on it."""
        unread = attributed(without_fillers(situation.kept))
        if halts(unread):
            return Denial(UNREAD, unread)
        if unread and changes:  # one denial with all of the words serves better than two
            awaits_rest = situation.tick.may_be_words and not situation.is_late
            return Ruling.HOLD if awaits_rest else Denial(UNREAD, unread)
        if halts(told_too_late) or (told_too_late and changes):
            return Denial(BATCH, told_too_late)
        if self.record.withdrawn and changes:
            return Denial(WITHDRAWN, "")
        if self.record.has_lost_turn and changes:
            self.record = self.record._replace(has_lost_turn=False)
            return Denial(LOST_TURN, "")
        return None

    def _judge_subagent(self, call: Request, situation: Situation) -> Ruling | Denial:
        """It cannot answer the user, so it is sent back to the agent that can. It may tidy up, except after a stop."""
        subagent = self.record.subagent(call.subagent)
        if not subagent:
            subagent = Subagent(call.subagent, is_stopped=self.record.stops_subagents)
            self._remember(subagent)
        changes = call.effect == "changes"
        unread = without_fillers(situation.kept)
        words = attributed(unread)
        if subagent.is_stopped or halts(words) or call.asked_at < subagent.denied_at:
            return Denial(SUBAGENT, words)
        if changes and unread and unread[-1].at > subagent.told_until:
            self._remember(subagent._replace(told_until=unread[-1].at, denied_at=situation.now))
            return Denial(SUBAGENT, words)
        ruling = _judge_by_speech(changes, situation)
        if isinstance(ruling, Denial):
            self._remember(subagent._replace(denied_at=situation.now))
            return Denial(SUBAGENT, ruling.words)
        return ruling

    def _remember(self, subagent: Subagent) -> None:
        others = [each for each in self.record.subagents if each.id != subagent.id]
        self.record = self.record._replace(subagents=(*others, subagent)[-MOST_SUBAGENTS:])


def _judge_by_speech(changes: bool, situation: Situation) -> Ruling | Denial:
    """Judges a call by what the user is saying, or may be about to say."""
    tick = situation.tick
    must_wait = changes and situation.may_go_on
    # A call that waits anyway does so until the user pauses, since half a word is easily misheard as a "no".
    if halts(tick.words_so_far) and (tick.is_transcribed or not must_wait):
        return Denial(OPEN_TURN, tick.words_so_far)
    if not must_wait:
        return Ruling.RUN
    return Denial(OPEN_TURN, tick.words_so_far) if situation.is_late else Ruling.HOLD
