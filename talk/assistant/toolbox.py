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

CALL_ID_CHARACTERS = 9


class Toolbox:
    """Each public method of `tools` is a tool."""

    def __init__(self, tools: object) -> None:
        methods = inspect.getmembers(tools, inspect.ismethod)
        self._functions = {name: method for name, method in methods if not name.startswith("_")}

    @cached_property
    def _parameter_models(self) -> dict[str, type[BaseModel]]:
        return {name: _parameter_model(function) for name, function in self._functions.items()}

    @cached_property
    def schemas(self) -> list[Schema]:
        """Describes the tools in the form that a chat server takes."""
        schemas = []
        for name, function in self._functions.items():
            parameters = _short_schema(self._parameter_models[name])
            described = {"name": name, "description": inspect.getdoc(function), "parameters": parameters}
            schemas.append({"type": "function", "function": described})
        return schemas

    def run(self, calls: list[ToolCall], said: str) -> list[Message]:
        """Runs the calls, and returns the model's own message followed by the result of each.

        A mistake is a result too, for the model to correct. `said` is the text that came with the calls.
        """
        tool_calls = []
        results = []
        for call in calls:
            arguments = read_object(call.arguments)
            call_id = call.id or uuid4().hex[:CALL_ID_CHARACTERS]
            # Servers parse the calls in a history, and refuse all of it if one is not JSON.
            function = {"name": call.name or "unknown", "arguments": json.dumps(arguments or {}, default=str)}
            tool_calls.append({**call.fields, "id": call_id, "type": "function", "function": function})
            results.append({"role": "tool", "tool_call_id": call_id, "content": self._run_call(call, arguments)})
        return [{**calls[0].message_fields, "role": "assistant", "content": said, "tool_calls": tool_calls}, *results]

    def _run_call(self, call: ToolCall, arguments: dict[str, Any] | None) -> str:
        """Checks and runs one call, and returns its result or what was wrong with it."""
        from pydantic import ValidationError

        if arguments is None or not call.name:
            return (
                f"Error: this is not a valid call: {call.arguments:.200}. Give a name and a JSON object of arguments."
            )
        if call.name not in self._functions:
            return f"Error: there is no tool {call.name:.60}. The tools are {', '.join(self._functions)}."
        given = {str(name): value for name, value in arguments.items() if value is not None}
        try:
            checked = self._parameter_models[call.name].model_validate(given)
        except ValidationError as error:
            faults = "; ".join(_describe_fault(fault["loc"], fault["msg"]) for fault in error.errors())
            return f"Error: {faults:.400}. Call {call.name} again with that corrected."
        try:
            return str(self._functions[call.name](**dict(checked)))
        except TalkError as error:
            return f"Error: {error}"


def _describe_fault(location: tuple[int | str, ...], message: str) -> str:
    path = ".".join(map(str, location))
    return f"{path}: {message}"


def _parameter_model(function: Callable[..., object]) -> type[BaseModel]:
    """Returns a pydantic model with a field for each of the function's parameters."""
    from pydantic import ConfigDict, create_model  # slow to import, so not before the microphone is open

    types = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        is_required = parameter.default is parameter.empty
        fields[name] = (types[name], ... if is_required else parameter.default)
    return create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)


def _short_schema(model: type[BaseModel]) -> Schema:
    """Returns the model's JSON schema, without what only lengthens the prompt."""
    schema = model.model_json_schema()
    for part in (schema, *schema["properties"].values()):
        for key in ("title", "default", "additionalProperties"):
            part.pop(key, None)
    return schema
