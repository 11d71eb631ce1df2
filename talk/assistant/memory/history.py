"""The conversation as the chat model sees it: only what was really said and heard."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import replace
from dataclasses import asdict, dataclass, field
from pathlib import Path

from talk.assistant.chat.protocol import Message
from talk.assistant.memory.storage import write_private
from talk.errors import TalkError

VERSION = 1
CHARACTERS_EACH = 400  # on average; by default that leaves room for a reply in the hosted model's context
# Of the cap, once it is passed. Dropping one exchange each turn would void a server's prefix cache each turn.
KEPT = 0.6


@dataclass(frozen=True)
class Exchange:
    user: str
    assistant: str = ""
    steps: list[Message] = field(default_factory=list)  # tool calls and their results, which come between the two

    def messages(self, tools: bool = True) -> list[Message]:
        steps = self.steps if tools else []
        return [_message("user", self.user), *steps, _message("assistant", self.assistant or "...")]


class History:
    """`most` counts the message that is being answered too."""

    def __init__(self, most: int) -> None:
        self._most, self._most_characters = most, CHARACTERS_EACH * max(most, 10)
        self.exchanges: list[Exchange] = []
        self._unanswered: list[str] = []  # joined to the next turn, as some chat templates want the roles to alternate

    def add(self, exchange: Exchange) -> None:
        if exchange.assistant or exchange.steps:
            joined = replace(exchange, user=" ".join([*self._unanswered, exchange.user]))
            self._keep([*self.exchanges, joined])
            self._unanswered = []
        elif exchange.user and self._most:
            unanswered = [*self._unanswered, exchange.user]
            while sum(map(len, unanswered)) > self._most_characters:  # perhaps the very reason for no answer
                del unanswered[0]
            self._unanswered = unanswered

    def add_announcement(self, remark: str) -> None:
        """Something that the assistant said unasked."""
        if self.exchanges and remark:
            *earlier, last = self.exchanges
            self._keep([*earlier, replace(last, assistant=f"{last.assistant} {remark}".strip())])

    def drop(self, is_unwanted: Callable[[str], bool]) -> None:
        """Every exchange that has such a message."""
        self._unanswered = [text for text in self._unanswered if not is_unwanted(text)]
        self.exchanges = [
            exchange
            for exchange in self.exchanges
            if not any(is_unwanted(message["content"]) for message in exchange.messages())
        ]

    def messages(
        self, user: str, steps: Sequence[Message] = (), tools: bool = True, preface: str = ""
    ) -> list[Message]:
        """For answering `user`. Without `tools`, earlier calls are left out."""
        latest = [_message("user", preface + " ".join([*self._unanswered, user])), *steps]
        earlier = _newest(self.exchanges, self._most - len(latest), self._most_characters)
        return [message for exchange in earlier for message in exchange.messages(tools)] + latest

    def save(self, path: Path) -> None:
        content = {"version": VERSION, "exchanges": [asdict(exchange) for exchange in self.exchanges]}
        write_private(path, json.dumps(content, ensure_ascii=False, indent=1))

    def load(self, path: Path) -> None:
        try:
            content = json.loads(path.read_bytes())
            exchanges = [Exchange(**each) for each in content["exchanges"]]
            messages = [message for exchange in exchanges for message in exchange.messages()]
            if content["version"] != VERSION or not all(isinstance(each["content"], str) for each in messages):
                raise ValueError
        except FileNotFoundError:
            return
        except OSError, ValueError, TypeError, KeyError:
            cause = f"{path} is not a conversation that this version of talk can read"
            raise TalkError(cause, "Start a new one by leaving out --resume.") from None
        self._keep(exchanges)

    def _keep(self, exchanges: list[Exchange]) -> None:
        fitting = _newest(exchanges, self._most - 1, self._most_characters)
        if len(fitting) < len(exchanges):
            fitting = _newest(fitting, KEPT * self._most, KEPT * self._most_characters) or fitting[-1:]
        self.exchanges = fitting


def forget_in_file(path: Path, is_unwanted: Callable[[str], bool]) -> None:
    """The file may hold an earlier run's conversation, which is not in memory."""
    stored = History(sys.maxsize)
    with suppress(TalkError):  # nothing in it could be resumed
        stored.load(path)
    if stored.exchanges:
        stored.drop(is_unwanted)
        stored.save(path)


def _newest(exchanges: list[Exchange], messages: float, characters: float) -> list[Exchange]:
    """As many whole exchanges as fit, so that a tool's call and its result never part."""
    for start in reversed(range(len(exchanges))):
        each = exchanges[start].messages()
        messages, characters = messages - len(each), characters - sum(len(message["content"]) for message in each)
        if messages < 0 or characters < 0:
            return exchanges[start + 1 :]
    return exchanges


def _message(role: str, content: str) -> Message:
    return {"role": role, "content": content}
