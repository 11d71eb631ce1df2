"""The conversation as the chat model sees it: only what was really said and heard."""

from talk.engines.protocols import Message

MOST_MESSAGES = 20
MOST_CHARACTERS = 8000  # leaves room for a reply in the hosted model's context


class History:
    def __init__(self, system: str) -> None:
        self._system = [{"role": "system", "content": system}] if system else []
        self._exchanges: list[tuple[str, str]] = []

    def add(self, user: str, assistant: str) -> None:
        self._exchanges = [*self._exchanges[-MOST_MESSAGES:], (user, assistant)]

    def messages(self, user: str) -> list[Message]:
        """The prompt for answering `user`. Roles strictly alternate, as some chat templates demand."""
        messages: list[Message] = []
        unanswered: list[str] = []
        for said, answer in self._exchanges:
            unanswered.append(said)
            if answer:
                messages += [
                    {"role": "user", "content": " ".join(unanswered)},
                    {"role": "assistant", "content": answer},
                ]
                unanswered = []
        while sum(map(len, unanswered)) > MOST_CHARACTERS:  # perhaps the very reason that they went unanswered
            del unanswered[0]
        messages.append({"role": "user", "content": " ".join([*unanswered, user])})
        while messages[1:] and (len(messages) > MOST_MESSAGES or _size(messages) > MOST_CHARACTERS):
            del messages[:2]
        return self._system + messages


def _size(messages: list[Message]) -> int:
    return sum(len(message["content"]) for message in messages)
