"""Gives the spoken controls what they need to know of the agents' conversation."""

from talk.agents.dispatcher import Dispatcher
from talk.agents.identity import spoken_name
from talk.agents.record import OPEN_STATES, State
from talk.session.spoken_controls import Said


class AgentsConversation:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def last_reply(self) -> Said | None:
        return next(reversed(self._dispatcher.speech.last_replies.values()), None)

    def last_turn(self) -> str:
        return self._dispatcher.user.last_turn

    def scratch(self) -> bool:
        return self._dispatcher.user.withdraw_last_turn()

    def claim(self) -> bool:
        return self._dispatcher.user.claim_last_turn()

    def who_is_there(self) -> str:
        sentences = []
        for session in self._dispatcher.sessions:
            if session.state in OPEN_STATES:
                doing = "waiting for you" if session.state is State.WAITING else "working"
                sentences.append(f"{spoken_name(session.agent)} is {doing}.")
        return " ".join(sentences) or "No agent is here."
