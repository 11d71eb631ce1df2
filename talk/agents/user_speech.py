"""Follows what the user says, from an utterance's first sound until an agent's session has the turn."""

from collections.abc import Callable
from dataclasses import dataclass

from talk.agents import events as e
from talk.agents import routing
from talk.agents.commands import RunningCommands
from talk.agents.history import History
from talk.agents.inbox import with_doubt
from talk.agents.outcome import MAYBE_ANOTHER_AGENT, MAYBE_SOMEONE_ELSE
from talk.agents.record import OPEN_STATES, STOP_PHRASE, Turn
from talk.agents.registry import SessionRegistry
from talk.agents.routing import Route
from talk.agents.session import AgentSession
from talk.agents.speech_queue import SpeechQueue
from talk.agents.turn_router import Remark, TurnRouter
from talk.agents.wording import is_filler
from talk.session.resources import SessionResources
from talk.text.approval import quotable
from talk.turn.events import ClosedBy, EndTurn


@dataclass
class Utterance:
    """What the user is saying."""

    addressee: AgentSession
    began: float
    words: str = ""
    is_transcribed: bool = False  # the user has paused, and those words are all that they have said
    is_filler: bool = False  # by those words
    doubt: str = ""  # as in a `Turn`


class UserSpeech:
    def __init__(
        self,
        now: Callable[[], float],
        sessions: SessionRegistry,
        commands: RunningCommands,
        speech: SpeechQueue,
        history: History,
    ) -> None:
        self.utterance: Utterance | None = None
        self.last_listener: AgentSession | None = None  # it gets speech that begins just as the microphone closes
        self._now = now
        self._sessions = sessions
        self._commands = commands
        self._speech = speech
        self._history = history
        self._router = TurnRouter()
        self._last_turn: tuple[AgentSession, Turn] | None = None  # with who got it, until it is withdrawn

    # The utterance under way.

    def begin(self) -> SessionResources | None:
        """Returns the resources of the agent that the utterance is for."""
        addressee = self._sessions.listener() or self.last_listener
        if not addressee:
            return None
        self.utterance = Utterance(addressee, self._now())
        return self._sessions.listening_resources[addressee.agent]

    def note_words(self, words: str, is_transcribed: bool, is_doubtful: bool) -> None:
        if self.utterance:
            self.utterance.words = words
            self.utterance.is_transcribed = is_transcribed
            self.utterance.is_filler = is_filler(words)
            self.utterance.doubt = MAYBE_SOMEONE_ELSE if is_doubtful else ""

    def note_voice(self) -> None:
        if self.utterance:
            self.utterance.is_transcribed = False

    def discard(self) -> None:
        """Forgets the utterance, which has proved to be no turn."""
        self.utterance = None

    def cut_off(self) -> None:
        """Forgets an utterance that will never end. Its agent learns of the loss, and so changes nothing unwarned."""
        utterance = self.utterance
        self.utterance = None
        if utterance and not (utterance.is_filler and utterance.is_transcribed):
            self._sessions.tell(utterance.addressee, e.TurnLost())

    def meant_session(self) -> AgentSession | None:
        """Only a hook goes by the words so far, so they are searched for a name only while one runs."""
        utterance = self.utterance
        if not utterance:
            return None
        if not any(command.request.wants in ("kept", "fresh") for command in self._commands):
            return utterance.addressee
        named = routing.addressed_by_name(utterance.words, self._sessions.that_have_listened())
        present = [session for session in named if session.state in OPEN_STATES]
        return max(present, key=lambda session: session.claim(self._now()), default=utterance.addressee)

    def describe_in(self, tick: e.Tick, session: AgentSession, is_meant: bool) -> e.Tick:
        """Returns the tick with what that session may know of the user's speech."""
        if utterance := self.utterance:
            tick = tick._replace(user_talks=True, is_addressee=utterance.addressee is session)
        if utterance and is_meant:
            words_so_far = quotable(utterance.words, session.settings.approval_phrase)
            tick = tick._replace(
                words_so_far=with_doubt(words_so_far, utterance.doubt),
                is_transcribed=utterance.is_transcribed,
                may_be_words=not (utterance.is_transcribed and utterance.is_filler),
            )
        return self._router.adjust(tick, session)

    # The turn that it becomes.

    def end_turn(self, end: EndTurn) -> AgentSession | Remark | None:
        """Returns the session that has got the turn, or what to tell the user instead."""
        utterance = self.utterance
        if not utterance:
            return None
        self.pass_on_unaddressed()
        self.utterance = None
        turn = Turn(
            utterance.began,
            end.text,
            doubt=MAYBE_SOMEONE_ELSE if end.is_doubtful else "",
            sounds_unfinished=end.closed_by == ClosedBy.LONG_PAUSE,
        )
        sessions = self._sessions.that_have_listened()
        route = self._router.route(
            turn, end.ends_session, utterance.addressee, sessions, self._prompting(), self._now()
        )
        self.pass_on_unaddressed()
        if isinstance(route, Remark):
            self._history.add_remark(route)
            self._last_turn = None
            self._sessions.tell_everyone(e.TurnWentElsewhere())
            return route
        doubt = turn.doubt or (MAYBE_ANOTHER_AGENT if route.is_unaddressed else "")
        self._deliver(route, turn._replace(text=route.text, doubt=doubt), last_word_at=self._now() - end.quiet_s)
        return route.recipient

    @property
    def holds_turn(self) -> bool:
        """Whether a turn waits for the user to say whom it is for."""
        return self._router.holds_turn

    def pass_on_unaddressed(self) -> None:
        """Gives an agent each turn of which the user will not say whom it is for. That agent is told to ask first."""
        now = self._now()
        self._router.give_up_if_overdue(self.utterance.began if self.utterance else now)
        for session, turn in self._router.take_unaddressed(now):
            self._history.add_turn(session.agent, turn.text, turn.doubt)
            self._sessions.tell(session, e.TurnHeard(turn))

    def _deliver(self, route: Route, turn: Turn, last_word_at: float) -> None:
        self._history.add_turn(route.recipient.agent, route.quotable, turn.doubt)
        # The approval phrase can be neither quoted nor claimed.
        remembered = Turn(turn.at, route.quotable) if route.is_approval else turn
        self._last_turn = (route.recipient, remembered) if turn.text else None
        self._sessions.tell(route.recipient, e.TurnHeard(turn, last_word_at))
        self._sessions.tell_everyone(e.TurnWentElsewhere(), but=route.recipient)
        for session in route.ending:
            self._sessions.tell(session, e.EndRequested(STOP_PHRASE))

    def _prompting(self) -> set[str]:
        """Returns the agents whose permission prompts have begun to be read, and wait for an answer."""
        unread = [speech.command for speech in self._speech if not speech.has_started]
        return {each.agent for each in self._commands if each.request.wants == "fresh" and each not in unread}

    # What the spoken controls ask about the last turn.

    @property
    def last_turn(self) -> str:
        return self._last_turn[1].text if self._last_turn else ""

    def withdraw_last_turn(self) -> bool:
        """Returns whether there was one, in a session that is still open."""
        if not self._last_turn:
            return self._router.withdraw()
        session, turn = self._last_turn
        self._last_turn = None
        if session.state not in OPEN_STATES:
            return False
        self._sessions.tell(session, e.TurnWithdrawn(turn))
        self._history.add("withdrawn", session.agent, turn.text)
        return True

    def claim_last_turn(self) -> bool:
        """Gives it to its agent as the user's, if it was taken for someone else's. Returns whether it has."""
        if not self._last_turn:
            return False
        session, turn = self._last_turn
        if not (turn.doubt == MAYBE_SOMEONE_ELSE and session.state in OPEN_STATES):
            return False
        self._sessions.tell(session, e.TurnClaimed(turn))
        self._last_turn = (session, session.record.turns[-1])
        self._history.add("turn", session.agent, turn.text)
        return True
