"""What the assistant needs of a chat model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from talk.cancel import Cancel

Message = dict[str, Any]
Schema = dict[str, Any]


class Chat(Protocol):
    model: str

    def reply(self, messages: Sequence[Message], cancel: Cancel) -> Iterator[str]:
        """The reply's text as it is written."""


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str  # JSON, unless the model has made a mistake
    id: str = ""


class ToolsRefused(Exception):
    """The server takes no tools for this model. `calls_tools` is false from then on."""


@runtime_checkable
class ToolChat(Chat, Protocol):
    calls_tools: bool

    def act(self, messages: Sequence[Message], tools: Sequence[Schema], cancel: Cancel) -> Iterator[str | ToolCall]:
        """The reply's text as it is written, then its calls."""
