"""Puts a reply's tool calls together from their streamed parts, with whatever else the server wants back."""

import json
from copy import replace
from typing import Any

from talk.assistant.chat.protocol import ToolCall

# The fields of a message that a server may need again beside its calls. Some servers refuse the others that they send.
RETURNED_MESSAGE_FIELDS = ("extra_content", "reasoning_content", "reasoning_details")


class StreamedCalls:
    """Collects the calls in one reply's deltas."""

    def __init__(self) -> None:
        self._calls: dict[tuple[int | None, str], ToolCall] = {}  # by index and id
        self._message_fields: dict[str, Any] = {}

    def add(self, delta: Any) -> None:
        returned = {name: getattr(delta, name, None) for name in RETURNED_MESSAGE_FIELDS}
        self._message_fields = _merged(self._message_fields, returned)
        for part in delta.tool_calls or ():
            self._add_part(part)

    def finished(self) -> list[ToolCall]:
        return [replace(call, message_fields=self._message_fields) for call in self._calls.values()]

    def _add_part(self, part: Any) -> None:
        """Adds a part to the call that it belongs to, or begins a new call.

        A call's parts share an index. Some servers give every call the same index or none, but an id of its own.
        """
        key = (part.index, part.id)
        if not part.id:
            with_same_index = (known for known in reversed(self._calls) if known[0] == part.index)
            key = next(with_same_index, key)
        call = self._calls.get(key, ToolCall("", "", part.id or ""))
        name = ""
        arguments = ""
        if part.function:
            name = part.function.name or ""
            arguments = part.function.arguments or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        unknown = {field: value for field, value in (part.model_extra or {}).items() if value is not None}
        self._calls[key] = ToolCall(call.name or name, call.arguments + arguments, call.id, call.fields | unknown)


def _merged(fields: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    """Adds a delta's fields to those so far. Texts and lists come in parts, and anything else whole."""
    merged = dict(fields)
    for name, value in more.items():
        if not value:
            continue
        is_continued = isinstance(value, (str, list)) and isinstance(merged.get(name), type(value))
        merged[name] = merged[name] + value if is_continued else value
    return merged
