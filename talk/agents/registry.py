"""The agents' sessions in this process. Every event reaches a session through here, so that its record is stored."""

from collections.abc import Callable, Iterator

from talk.agents import events as e
from talk.agents import routing
from talk.agents.record import SessionRecord
from talk.agents.session import AgentSession
from talk.agents.store import SessionStore
from talk.session.resources import SessionResources


class SessionRegistry:
    def __init__(
        self, now: Callable[[], float], outlives_commands: bool, carry_out: Callable[[AgentSession, e.Action], None]
    ) -> None:
        """`carry_out` is called with each action that a session decides on."""
        self.listening_resources: dict[str, SessionResources] = {}  # of each agent's latest command that listened
        self._now = now
        self._outlives_commands = outlives_commands
        self._carry_out = carry_out
        self._sessions: dict[str, AgentSession] = {}
        self._store = SessionStore()

    def __iter__(self) -> Iterator[AgentSession]:
        """Goes over a copy, since another thread may ask for the service's status."""
        return iter(list(self._sessions.values()))

    def __getitem__(self, agent: str) -> AgentSession:
        return self._sessions[agent]

    def get(self, agent: str) -> AgentSession | None:
        return self._sessions.get(agent)

    def get_or_add(self, agent: str) -> AgentSession:
        if agent not in self._sessions:
            self._sessions[agent] = AgentSession(SessionRecord(agent), self._outlives_commands)
        return self._sessions[agent]

    def forget(self, agent: str) -> None:
        """Drops the session from memory. Its file stays."""
        del self._sessions[agent]
        self.listening_resources.pop(agent, None)
        self._store.forget(agent)

    def listener(self) -> AgentSession | None:
        """Returns the session that would be meant if the user spoke now."""
        return routing.listener(list(self), self._now())

    def that_have_listened(self) -> list[AgentSession]:
        return [session for session in self if session.agent in self.listening_resources]

    def tell(self, session: AgentSession, event: e.Event) -> None:
        """The record is saved before the actions are carried out, so that a crash in between loses no turn."""
        with self._store.changing(session.agent):
            if stored := self._store.load_if_changed(session.agent):
                session.handle(e.Reloaded(stored), self._now())
            before = session.record
            actions = session.handle(event, self._now())
            if session.record != before:
                self._store.save(session.record)
        for action in actions:
            self._carry_out(session, action)

    def tell_everyone(self, event: e.Event, but: AgentSession | None = None) -> None:
        for session in self:
            if session is not but:
                self.tell(session, event)
