"""Which agent gets the user's turn, and whose sessions it ends."""

from collections.abc import Sequence
from typing import NamedTuple

from talk.agents.identity import UNNAMED, called_by
from talk.agents.record import OPEN_STATES
from talk.agents.session import AgentSession
from talk.text.addressing import without_address
from talk.text.stop_phrases import split_stop


class Route(NamedTuple):
    recipient: AgentSession
    text: str
    ending: list[AgentSession]


def listener(sessions: Sequence[AgentSession], now: float) -> AgentSession | None:
    """Who would be meant if the user spoke now, without naming anyone."""
    listening = [session for session in sessions if session.wants_microphone]
    return max(listening, key=lambda session: session.claim(now), default=None)


def addressed_by_name(text: str, sessions: Sequence[AgentSession], now: float) -> AgentSession | None:
    present = [session for session in sessions if session.state in OPEN_STATES and session.agent != UNNAMED]
    named = [session for session in present if without_address(text, called_by(session.agent)) is not None]
    return max(named, key=lambda session: session.claim(now), default=None)


def route(
    text: str, has_stop_phrase: bool, expected: AgentSession, sessions: Sequence[AgentSession], now: float
) -> Route:
    """`expected` was the listener when the turn began. A name in the text overrules that."""
    named = addressed_by_name(text, sessions, now)
    if expected.state not in OPEN_STATES:
        expected = listener(sessions, now) or expected
    recipient = named or expected
    if has_stop_phrase:
        return Route(recipient, text, [each for each in sessions if each is recipient or each.wants_microphone])
    if named and _only_stops(text, named):
        return Route(named, "", [named])
    return Route(recipient, text, [])


def _only_stops(text: str, named: AgentSession) -> bool:
    """As in "Iris, stop talking", which ends that agent's session alone."""
    without_name = without_address(text, called_by(named.agent)) or ""
    return split_stop(without_name, named.settings.stop_phrases) == ("", True)
