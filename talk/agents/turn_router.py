"""Routes each turn, but holds one back while it is doubtful whom it is for, and keeps the approval phrase from all."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from talk.agents import routing
from talk.agents.events import Tick
from talk.agents.identity import spoken_name
from talk.agents.outcome import MAYBE_ANOTHER_AGENT
from talk.agents.record import OPEN_STATES, Turn
from talk.agents.routing import NEAR_NAME, Doubt, Route
from talk.agents.session import AgentSession
from talk.text.addressing import name_likeness
from talk.text.approval import attempts_phrase
from talk.text.control_words import halts, refuses
from talk.text.words import words

ANSWER_S = 30  # for which a turn is held after the question
MOST_QUESTIONS = 3
SHORT_ANSWER_WORDS = 3  # more words than that, with no name, go on from the turn that is held
SAID_AGAIN = 0.6  # of likeness in words, from which a new turn is the held one over again
YES = ("yes", "yeah", "yep", "right", "correct", "sure")
NOBODY = ("neither", "nobody", "none")
POSITIONS = ("first", "second", "third")
PADDING = frozenset({"for", "the", "one", "it", "it's", "that", "that's", "is", "was", "i", "meant", "mean", "please"})
NO_PROMPT = "Nothing was approved, because no prompt was waiting for your phrase. If one is open, use the dialog."
NOT_SENT = "Nobody got that."


class Remark(NamedTuple):
    """No agent gets the turn, and talk says this to the user instead."""

    text: str
    held: str = ""  # the turn that it asks about


class _HeldTurn(NamedTuple):
    turn: Turn
    doubt: Doubt
    asked_at: float
    questions: int

    def recipients(self, now: float) -> list[AgentSession]:
        """Returns who gets it for lack of an answer: the likeliest agent or, for a "stop", all that it may be for."""
        candidates = self.doubt.candidates
        present = [session for session in candidates if session.state in OPEN_STATES] or candidates
        return present if halts(self.turn.text) else [max(present, key=lambda session: session.claim(now))]


class TurnRouter:
    def __init__(self) -> None:
        self._held: _HeldTurn | None = None
        self._given_up: list[_HeldTurn] = []

    @property
    def holds_turn(self) -> bool:
        return self._held is not None

    def route(
        self,
        turn: Turn,
        has_stop_phrase: bool,
        expected: AgentSession,
        sessions: Sequence[AgentSession],
        prompting: Container[str],
        now: float,
    ) -> Route | Remark:
        """`prompting` has the agents whose permission prompts wait for an answer. The rest is as in `routing.route`."""
        route = routing.route(turn.text, has_stop_phrase, expected, sessions, now)
        if any(attempts_phrase(turn.text, session.settings.approval_phrase) for session in sessions):
            return _for_prompt_alone(route, prompting)
        if turn.doubt:  # it neither answers talk's question nor raises one, since the agent is told to ask
            return Route(expected, turn.text, []) if isinstance(route, Doubt) else route
        if held := self._take_held():
            if not has_stop_phrase and (result := self._take_answer(held, turn.text, sessions, now)):
                return result
            if not _is_said_again(held.turn.text, turn.text):
                self._given_up.append(held)
        return self._ask(_HeldTurn(turn, route, now, 1)) if isinstance(route, Doubt) else route

    def withdraw(self) -> bool:
        """Drops the turn that is held, and returns whether there was one."""
        return self._take_held() is not None

    def give_up_if_overdue(self, now: float) -> None:
        """Stops holding a turn once the time to answer is over, or one of the agents in question has left."""
        held = self._held
        if not held:
            return
        has_left = any(session.state not in OPEN_STATES for session in held.doubt.candidates)
        if has_left or now - held.asked_at > ANSWER_S:
            self._held = None
            self._given_up.append(held)

    def take_unaddressed(self, now: float) -> list[tuple[AgentSession, Turn]]:
        """Returns the turns about which no answer has come, each marked as doubtful and with who is to get it."""
        given_up = self._given_up
        self._given_up = []
        return [
            (session, held.turn._replace(doubt=MAYBE_ANOTHER_AGENT))
            for held in given_up
            for session in held.recipients(now)
        ]

    def adjust(self, tick: Tick, session: AgentSession) -> Tick:
        """An agent that the held turn may be for changes nothing meanwhile, and a "stop" in it stops them all."""
        held = self._held
        if not (held and session in held.doubt.candidates):
            return tick
        if halts(held.turn.text):
            return tick._replace(may_be_words=True, words_so_far=held.turn.text, is_transcribed=True)
        return tick._replace(may_be_words=True)

    def _take_held(self) -> _HeldTurn | None:
        held = self._held
        self._held = None
        return held

    def _take_answer(
        self, held: _HeldTurn, answer: str, sessions: Sequence[AgentSession], now: float
    ) -> Route | Remark | None:
        """Returns None if it is no answer but a new turn, with a name of its own."""
        said = [word for word in words(answer) if word not in PADDING]
        if chosen := _chosen(said, held.doubt.candidates):
            says_more = said[0] in YES and not all(word in YES for word in said)  # "Yes, but not to main"
            return routing.route_to(chosen, f"{held.turn.text} {answer}" if says_more else held.turn.text)
        is_short = len(said) <= SHORT_ANSWER_WORDS
        if is_short and (refuses(answer) or any(word in NOBODY for word in said)):
            return Remark(NOT_SENT)
        if len(said) > 1 and len(routing.addressed_by_name(answer, sessions)) == 1:
            return None
        if held.questions >= MOST_QUESTIONS:
            return Remark(f"{NOT_SENT} Say it again, with the name first.")
        turn = held.turn if is_short else held.turn._replace(text=f"{held.turn.text} {answer}")
        return self._ask(_HeldTurn(turn, held.doubt, now, held.questions + 1))

    def _ask(self, held: _HeldTurn) -> Remark:
        self._held = held
        names = [spoken_name(session.agent) for session in held.doubt.candidates]
        question = f"Is that for {', or for '.join(names)}?"
        if held.doubt.absent:
            question = f"{held.doubt.absent} is not listening. {question}"
        return Remark(question, held.turn.text)


def _is_said_again(held: str, new: str) -> bool:
    return Indel.normalized_similarity(words(held), words(new)) >= SAID_AGAIN


def _for_prompt_alone(route: Route | Doubt, prompting: Container[str]) -> Route | Remark:
    """Only the hook of a prompt may get the approval phrase. A stop phrase beside it still ends the session."""
    if isinstance(route, Route) and route.recipient.agent in prompting:
        return route._replace(is_approval=True)
    if isinstance(route, Route) and route.ending:
        return route._replace(text="")
    return Remark(NO_PROMPT)


def _chosen(said: list[str], candidates: Sequence[AgentSession]) -> AgentSession | None:
    """Returns the one candidate that the answer fits best, if it fits well."""
    if not said:
        return None
    if len(candidates) == 1 and said[0] in YES:
        return candidates[0]
    scores = [
        max(name_likeness(" ".join(said), label) for label in _labels(session, position))
        for position, session in enumerate(candidates)
    ]
    best = max(scores)
    return candidates[scores.index(best)] if best >= NEAR_NAME and scores.count(best) == 1 else None


def _labels(session: AgentSession, position: int) -> list[str]:
    """Returns what the user may answer to choose the agent: its name, a part of that, or its place in the question."""
    name = spoken_name(session.agent)
    return [name, *name.split(" in "), name.split()[0], *POSITIONS[position : position + 1]]
