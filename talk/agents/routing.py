"""Which agent gets the user's turn, and whose sessions it ends."""

from collections.abc import Sequence
from typing import NamedTuple

from talk.agents.identity import UNNAMED, called_by, spoken_name
from talk.agents.record import OPEN_STATES
from talk.agents.session import AgentSession
from talk.text.addressing import address_likeness, without_address
from talk.text.approval import PHRASE_STAND_IN
from talk.text.stop_phrases import split_stop
from talk.text.words import words

NEAR_NAME = 0.75  # of likeness in sound, from which a word may be a name that was misheard


class Route(NamedTuple):
    recipient: AgentSession
    text: str
    ending: list[AgentSession]  # the sessions that the turn ends
    is_approval: bool = False  # it is the approval phrase, or an attempt at it
    is_unaddressed: bool = False  # it may be meant for another agent

    @property
    def quotable(self) -> str:
        """The text as it may be shown, read back or quoted to the agent."""
        return PHRASE_STAND_IN if self.is_approval else self.text


class Doubt(NamedTuple):
    """The turn may be for any of these agents, so the user must be asked."""

    candidates: list[AgentSession]
    absent: str = ""  # the name that was called, if that agent's session is over


def listener(sessions: Sequence[AgentSession], now: float) -> AgentSession | None:
    """Returns who would be meant if the user spoke now, without naming anyone."""
    listening = [session for session in sessions if session.wants_microphone]
    return max(listening, key=lambda session: session.claim(now), default=None)


def addressed_by_name(text: str, sessions: Sequence[AgentSession]) -> list[AgentSession]:
    """Returns the sessions whose names fit the most of the text. An ended one counts only if no other fits as well."""
    rests = {session: _without_name(text, session) for session in sessions if _may_be_called(text, session)}
    lengths = {session: len(rest) for session, rest in rests.items() if rest is not None}
    best = [session for session, length in lengths.items() if length == min(lengths.values())]
    return [session for session in best if session.state in OPEN_STATES] or best


def route(
    text: str, has_stop_phrase: bool, expected: AgentSession, sessions: Sequence[AgentSession], now: float
) -> Route | Doubt:
    """`expected` was the listener when the turn began. A name in the text overrules that."""
    if expected.state not in OPEN_STATES:
        expected = listener(sessions, now) or expected
    named = _narrowed(addressed_by_name(text, sessions), text, now)
    doubt = _doubt(text, named, expected, sessions)
    recipient = named[0] if named and not doubt else expected
    if has_stop_phrase:  # it is too late to ask
        ending = [each for each in sessions if each is recipient or each.wants_microphone]
        return Route(recipient, text, ending, is_unaddressed=doubt is not None)
    return doubt or route_to(recipient, text)


def route_to(recipient: AgentSession, text: str) -> Route:
    """A turn such as "Iris, stop talking" ends that agent's session alone."""
    without_name = _without_name(text, recipient) or ""
    if split_stop(without_name, recipient.settings.stop_phrases) == ("", True):
        return Route(recipient, "", [recipient])
    return Route(recipient, text, [])


def _narrowed(named: list[AgentSession], text: str, now: float) -> list[AgentSession]:
    """Of several agents with one name, keeps the only one that awaits an answer, unless a folder seems to follow."""
    asking = [session for session in named if session.claim(now).asked_at]
    if len(asking) != 1:
        return named
    rest = words(_without_name(text, asking[0]) or "")
    return named if rest[:1] == ["in"] else asking


def _doubt(
    text: str, named: list[AgentSession], expected: AgentSession, sessions: Sequence[AgentSession]
) -> Doubt | None:
    if named and named[0].state not in OPEN_STATES and expected not in named:
        return Doubt([expected], absent=spoken_name(named[0].agent))
    if named:
        return Doubt(named) if len(named) > 1 else None
    others = [each for each in sessions if each is not expected and each.state in OPEN_STATES]
    near = [each for each in others if _call_likeness(text, each) >= NEAR_NAME]
    return Doubt([*near, expected]) if near else None


def _names(session: AgentSession) -> list[str]:
    """Returns what the agent may be called, such as `claude`, `Claude in billing` and `Claude billing`."""
    if session.agent == UNNAMED:
        return []
    spoken = spoken_name(session.agent)
    return [called_by(session.agent), spoken, spoken.replace(" in ", " ")]


def _without_name(text: str, session: AgentSession) -> str | None:
    rests = [without_address(text, name) for name in _names(session)]
    return min((rest for rest in rests if rest is not None), key=len, default=None)


def _call_likeness(text: str, session: AgentSession) -> float:
    return max((address_likeness(text, name) for name in _names(session)), default=0.0)


def _may_be_called(text: str, session: AgentSession) -> bool:
    """An agent that has left needs a comma, or one called `build` would get in the way of "Build it" for hours."""
    return session.state in OPEN_STATES or _call_likeness(text, session) >= NEAR_NAME
