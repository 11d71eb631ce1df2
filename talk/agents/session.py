"""The agents in the room: whose turn an utterance is, and what each one's command is told. No audio here."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from talk.agents import store as mailbox
from talk.agents.identity import UNNAMED, called_by
from talk.agents.outcome import Outcome
from talk.agents.request import Request, Taken
from talk.agents.store import Mailbox, Turn
from talk.session.resources import SessionResources
from talk.text.addressing import without_address
from talk.text.stop_phrases import split_stop

QUESTION_STANDS_S = 60
RECEIPT_S = 3.0  # for a command to confirm that it has printed its turns


@dataclass(eq=False)
class Call:
    """One command, from its request until it hangs up."""

    request: Request
    send: Callable[[dict[str, Any]], None]
    deadline: float = math.inf
    speaking: bool = False  # its text is queued or sounding
    replied_at: float = 0.0  # when its text began to sound
    gaps: int = 0
    answered: bool = False
    handed: list[Turn] = field(default_factory=list)

    def wait_from(self, now: float) -> None:
        self.deadline = now + (self.request.settings.wait_s or math.inf)

    def answer(self, outcome: Outcome) -> None:
        self.finish({"outcome": outcome._asdict(), "turns": [turn.at for turn in self.handed]})

    def finish(self, message: dict[str, Any]) -> None:
        if not self.answered:
            self.answered = True
            self.send(message)


@dataclass(eq=False)
class AgentSession:
    box: Mailbox
    resources: SessionResources | None = None  # of its latest listening call
    call: Call | None = None  # the one that waits for a turn
    staying: bool = False
    cue_is_due: bool = False
    listens_until: float = 0.0  # with no call: while its reply plays on, and for a moment after a call ends
    asked_at: float = 0.0  # when it last spoke, until it is answered
    engaged_at: float = 0.0  # when it began its session, or last spoke or was spoken to
    receipt_due: tuple[Call, float] | None = None
    untold: list[str] = field(default_factory=list)  # notices for its next command

    def listens(self, now: float) -> bool:
        waits = self.call is not None and self.call.request.wants != "kept"
        return (waits or self.staying or now < self.listens_until) and not self.box.ended

    def claim(self, now: float) -> tuple[float, float]:
        """To the user's next words. The question of an agent that has not come back for its answer lapses."""
        is_there = self.call or now - self.box.active_at < QUESTION_STANDS_S or now < self.listens_until
        return self.asked_at if is_there else 0.0, self.engaged_at

    def withdraw(self, call: Call) -> None:
        if self.call is call:
            self.call = None

    def end(self, reason: str) -> None:
        self.box.ended, self.box.told_of_end = reason, False
        self.staying, self.listens_until = False, 0.0
        self.box.save()

    def deliver(self, now: float, more_coming: bool) -> None:
        """Answer the waiting call, if there is anything to answer it with."""
        call, box = self.call, self.box
        if not call or call.speaking or (self.receipt_due and now < self.receipt_due[1]):
            return
        wants = call.request.wants
        turns = [turn for turn in box.turns if wants != "fresh" or turn.at >= call.replied_at]
        if wants == "kept" and more_coming and now < call.deadline:
            return
        if not (turns or box.ended or wants == "kept"):
            return
        call.handed, self.call, self.receipt_due = list(box.turns), None, (call, now + RECEIPT_S)
        call.answer(
            Outcome(
                "ended" if box.ended else "turn" if box.turns else "waiting",
                "\n".join(turn.text for turn in box.turns),
                box.ended,
                box.interrupted_after,
                call.gaps,
                said_before=any(turn.at < call.replied_at for turn in turns),
                age_s=round(now - box.turns[0].at) if box.turns else 0,
            )
        )

    def take_receipt(self, call: Call, taken: Taken) -> None:
        """Until now the turns were kept, in case the command was killed before it had printed them."""
        if not self.receipt_due or self.receipt_due[0] is not call:
            return
        box, self.receipt_due = self.box, None
        box.reload()
        gone = {"all": call.handed, "last": call.handed[-1:], "none": []}[taken]
        box.turns = [turn for turn in box.turns if turn not in gone]
        if taken == "all":
            box.last = "\n".join(turn.text for turn in gone) or box.last
            box.interrupted_after, box.quiet_since = None, box.quiet_since if self.staying or not gone else 0.0
            box.reply_is_open = box.reply_is_open and not (gone or box.ended)
            if box.ended:  # after parting words, the reply to them is still to come, and must not listen
                box.in_session, box.told_of_end, box.quiet_since = False, True, 0.0
                box.ended = box.ended if gone else None
        box.save()


class Seats:
    def __init__(self) -> None:
        self._seats: dict[str, AgentSession] = {}

    def __iter__(self) -> Iterator[AgentSession]:
        return iter(list(self._seats.values()))

    def of(self, call: Call) -> AgentSession:
        return self.named(call.request.settings.agent)

    def named(self, agent: str) -> AgentSession:
        return self._seats.setdefault(agent, AgentSession(Mailbox(agent)))

    def refreshed(self, agent: str, now: float) -> AgentSession:
        for gone in [seat for seat in self if now - seat.box.active_at > mailbox.KEPT_S and not seat.listens(now)]:
            del self._seats[gone.box.agent]
        seat = self.named(agent)
        seat.box.reload()
        if not (seat.call or seat.listens(now)):
            seat.box.age(now)
        return seat

    def listener(self, now: float) -> AgentSession | None:
        """Who would be meant if the user spoke now: the last to ask, or else the last in the conversation."""
        return max((seat for seat in self if seat.listens(now)), key=lambda seat: seat.claim(now), default=None)

    def addressed(self, text: str, now: float) -> AgentSession | None:
        present = [seat for seat in self if seat.resources and seat.box.agent != UNNAMED and seat.box.in_session]
        named = [seat for seat in present if without_address(text, called_by(seat.box.agent)) is not None]
        return max(named, key=lambda seat: seat.claim(now), default=None)

    def route(self, turn: Turn, stops: bool, expected: AgentSession, now: float) -> AgentSession:
        """Put the turn in the right mailbox, and end whichever sessions it ends."""
        for each in self:
            each.box.reload()
        named, expected = self.addressed(turn.text, now), (expected.box.ended and self.listener(now)) or expected
        seat, text = named or expected, turn.text
        leaving = [each for each in self if each is seat or each.listens(now)] if stops else []
        if named and named.resources and not stops:
            rest = without_address(text, called_by(named.box.agent)) or ""
            if split_stop(rest, named.resources.settings.stop_phrases) == ("", True):
                text, leaving = "", [named]
        if text:
            seat.box.turns.append(Turn(turn.at, text))
        seat.asked_at, seat.engaged_at = 0.0, now
        for each in self:
            each.box.quiet_since, each.cue_is_due = each.box.quiet_since and now, False
            if each is seat or each.listens(now):
                each.box.save()
        for each in leaving:
            each.end("stop phrase")
        return seat
