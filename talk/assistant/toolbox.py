"""Shows typed functions to a chat model, and checks and runs its calls of them."""

import inspect
import json
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_type_hints
from uuid import uuid4

from talk.assistant.chat.protocol import Message, Schema, ToolCall
from talk.assistant.chat.tool_markup import read_object
from talk.errors import TalkError

if TYPE_CHECKING:
    from pydantic import BaseModel


class Toolbox:
    """Each public method of `tools` is a tool."""

    def __init__(self, tools: object) -> None:
        self._functions = {name: each for name, each in inspect.getmembers(tools, inspect.ismethod) if name[0] != "_"}

    @cached_property
    def _parameters(self) -> dict[str, type[BaseModel]]:
        return {name: _parameters(function) for name, function in self._functions.items()}

    @cached_property
    def schemas(self) -> list[Schema]:
        described = [
            {"name": name, "description": inspect.getdoc(function), "parameters": _schema(self._parameters[name])}
            for name, function in self._functions.items()
        ]
        return [{"type": "function", "function": each} for each in described]

    def run(self, calls: list[ToolCall], said: str) -> list[Message]:
        """The model's message, then the result of each call. A mistake is a result too, for the model to correct."""
        made, results = [], []
        for call in calls:
            arguments, identity = read_object(call.arguments), call.id or uuid4().hex[:9]
            # Servers parse the calls in a history, and refuse all of it if one is not JSON.
            function = {"name": call.name or "unknown", "arguments": json.dumps(arguments or {}, default=str)}
            made.append({"id": identity, "type": "function", "function": function})
            results.append({"role": "tool", "tool_call_id": identity, "content": self._result(call, arguments)})
        return [{"role": "assistant", "content": said, "tool_calls": made}, *results]

    def _result(self, call: ToolCall, arguments: dict[str, Any] | None) -> str:
        from pydantic import ValidationError

        if arguments is None or not call.name:
            return (
                f"Error: this is not a valid call: {call.arguments:.200}. Give a name and a JSON object of arguments."
            )
        if call.name not in self._functions:
            return f"Error: there is no tool {call.name:.60}. The tools are {', '.join(self._functions)}."
        given = {str(name): value for name, value in arguments.items() if value is not None}
        try:
            checked = self._parameters[call.name].model_validate(given)
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            return f"Error: {faults:.400}. Call {call.name} again with that corrected."
        try:
            return str(self._functions[call.name](**dict(checked)))
        except TalkError as error:
            return f"Error: {error}"


def _parameters(function: Callable[..., object]) -> type[BaseModel]:
    from pydantic import ConfigDict, create_model  # slow to import, so not before the microphone is open

    types = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {
        name: (types[name], ... if each.default is each.empty else each.default)
        for name, each in inspect.signature(function).parameters.items()
    }
    return create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)


def _schema(model: type[BaseModel]) -> Schema:
    """Without what only lengthens the prompt."""
    schema = model.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        for key in ("title", "default", "additionalProperties"):
            part.pop(key, None)
    return schema
