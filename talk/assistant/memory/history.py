"""The conversation as the chat model sees it: only what was really said and heard."""

import json
from collections.abc import Callable, Sequence
from copy import replace
from dataclasses import asdict, dataclass, field
from pathlib import Path

from talk.assistant.chat.protocol import Message
from talk.assistant.memory.storage import write_private
from talk.errors import TalkError

VERSION = 1
CHARACTERS_PER_MESSAGE = 400  # on average; by default that leaves space for a reply in the hosted model's context
FEWEST_BUDGETED_MESSAGES = 10  # a shorter history still gets the characters of this many
# Of the cap, once it is passed. Dropping one exchange each turn would void a server's prefix cache each turn.
KEPT_SHARE = 0.6


@dataclass(frozen=True)
class Exchange:
    """One turn of the user's, with the assistant's reply to it."""

    user: str
    assistant: str = ""
    steps: list[Message] = field(default_factory=list)  # tool calls and their results, which come between the two

    def messages(self, tools: bool = True) -> list[Message]:
        steps = self.steps if tools else []
        return [_message("user", self.user), *steps, _message("assistant", self.assistant or "...")]


class History:
    """The latest exchanges, within a cap on their messages and characters."""

    def __init__(self, most_messages: int) -> None:
        """`most_messages` counts the message that is being answered too."""
        self._most_messages = most_messages
        self._most_characters = CHARACTERS_PER_MESSAGE * max(most_messages, FEWEST_BUDGETED_MESSAGES)
        self.exchanges: list[Exchange] = []
        self.unanswered: list[str] = []  # joined to the next turn, as some chat templates want the roles to alternate

    def add(self, exchange: Exchange) -> None:
        """Adds the exchange. A turn that got no reply is kept aside, and joined to the next."""
        if exchange.assistant or exchange.steps:
            joined = replace(exchange, user=self._after_unanswered(exchange.user))
            self._keep([*self.exchanges, joined])
            self.unanswered = []
        elif exchange.user and self._most_messages:
            unanswered = [*self.unanswered, exchange.user]
            while sum(map(len, unanswered)) > self._most_characters:  # perhaps the very reason for no answer
                del unanswered[0]
            self.unanswered = unanswered

    def add_announcement(self, text: str) -> None:
        """Appends something that the assistant said unasked to its last reply."""
        if self.exchanges and text:
            *earlier, last = self.exchanges
            self._keep([*earlier, replace(last, assistant=f"{last.assistant} {text}".strip())])

    def drop(self, is_unwanted: Callable[[str], bool]) -> None:
        """Drops every exchange, and every unanswered turn, that has an unwanted message."""
        self.unanswered = [text for text in self.unanswered if not is_unwanted(text)]
        self.exchanges = [exchange for exchange in self.exchanges if not _has_message(exchange, is_unwanted)]

    def messages(
        self, user: str, steps: Sequence[Message] = (), tools: bool = True, preface: str = ""
    ) -> list[Message]:
        """Returns the messages for answering `user`, with `preface` in front of that turn and `steps` after it.

        Without `tools`, the tool calls of earlier exchanges are left out.
        """
        latest = [_message("user", preface + self._after_unanswered(user)), *steps]
        exchanges = _newest(self.exchanges, self._most_messages - len(latest), self._most_characters)
        earlier = [message for exchange in exchanges for message in exchange.messages(tools)]
        return earlier + latest

    def save(self, path: Path) -> None:
        write_exchanges(path, self.exchanges)

    def load(self, path: Path) -> None:
        """Takes the exchanges from a saved history, if the file exists."""
        self._keep(read_exchanges(path))

    def _after_unanswered(self, text: str) -> str:
        return " ".join([*self.unanswered, text])

    def _keep(self, exchanges: list[Exchange]) -> None:
        """Keeps them all if they fit the cap, and otherwise only the newest, to well below the cap."""
        fitting = _newest(exchanges, self._most_messages - 1, self._most_characters)
        if len(fitting) < len(exchanges):
            trimmed = _newest(fitting, KEPT_SHARE * self._most_messages, KEPT_SHARE * self._most_characters)
            fitting = trimmed or fitting[-1:]
        self.exchanges = fitting


def read_exchanges(path: Path) -> list[Exchange]:
    """Returns the exchanges of a saved history, or none if the file does not exist."""
    try:
        content = json.loads(path.read_bytes())
        exchanges = [Exchange(**each) for each in content["exchanges"]]
        messages = [message for exchange in exchanges for message in exchange.messages()]
        if content["version"] != VERSION or not all(isinstance(each["content"], str) for each in messages):
            raise ValueError
    except FileNotFoundError:
        return []
    except OSError, ValueError, TypeError, KeyError:
        cause = f"{path} is not a conversation that this version of talk can read"
        raise TalkError(cause, "Start a new one by leaving out --resume.") from None
    return exchanges


def write_exchanges(path: Path, exchanges: Sequence[Exchange]) -> None:
    content = {"version": VERSION, "exchanges": [asdict(exchange) for exchange in exchanges]}
    write_private(path, json.dumps(content, ensure_ascii=False, indent=1))


def forget_in_file(path: Path, is_unwanted: Callable[[str], bool]) -> None:
    """Drops unwanted exchanges from the saved history, which may be an earlier run's and not in memory."""
    try:
        stored = read_exchanges(path)
    except TalkError:  # nothing in it could be resumed
        return
    if stored:
        write_exchanges(path, [exchange for exchange in stored if not _has_message(exchange, is_unwanted)])


def _has_message(exchange: Exchange, matches: Callable[[str], bool]) -> bool:
    return any(matches(message["content"]) for message in exchange.messages())


def _newest(exchanges: list[Exchange], messages_left: float, characters_left: float) -> list[Exchange]:
    """Returns as many of the newest exchanges as fit. They stay whole, so a tool call never loses its result."""
    for start in reversed(range(len(exchanges))):
        messages = exchanges[start].messages()
        messages_left -= len(messages)
        characters_left -= sum(len(message["content"]) for message in messages)
        if messages_left < 0 or characters_left < 0:
            return exchanges[start + 1 :]
    return exchanges


def _message(role: str, content: str) -> Message:
    return {"role": role, "content": content}
