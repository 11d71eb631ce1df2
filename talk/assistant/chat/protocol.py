"""What the assistant needs of a chat model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from talk.cancel import Cancel

Message = dict[str, Any]
Schema = dict[str, Any]


class Chat(Protocol):
    """A chat model that writes text."""

    model: str

    def reply(self, messages: Sequence[Message], cancel: Cancel) -> Iterator[str]:
        """Yields the reply's text as it is written."""


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str  # JSON, unless the model has made a mistake
    id: str = ""
    # What the server sent that talk has no use for, but must send back: Gemini's thought signature, for one.
    fields: dict[str, Any] = field(default_factory=dict)
    message_fields: dict[str, Any] = field(default_factory=dict)  # likewise, of the message that holds the call


class ToolsRefused(Exception):
    """The server takes no tools for this model. `calls_tools` is false from then on."""


@runtime_checkable
class ToolChat(Chat, Protocol):
    """A chat model that can also call tools, as long as `calls_tools` is true."""

    calls_tools: bool

    def act(self, messages: Sequence[Message], tools: Sequence[Schema], cancel: Cancel) -> Iterator[str | ToolCall]:
        """Yields the reply's text as it is written, and then its tool calls."""
