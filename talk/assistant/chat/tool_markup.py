"""Takes tool calls that were written as text out of a reply, so that no markup is ever spoken."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from talk.assistant.chat.protocol import ToolCall

# Each opening tag, with its closing tag.
CALL_ELEMENTS = {"<tool_call>": "</tool_call>", "<function=": "</function>"}
ELEMENTS = CALL_ELEMENTS | {"<tool_response>": "</tool_response>", "<tools>": "</tools>"}
TAGS = (*ELEMENTS, *ELEMENTS.values(), "</think>")

_TAG = re.compile("|".join(TAGS))
_LONGEST_TAG = max(map(len, TAGS))
_FUNCTION = re.compile(r"<function=([^<>]*)>")
_PARAMETER = re.compile(r"<parameter=([^<>]*)>(.*?)(?=</?parameter|</function>|\Z)", re.DOTALL)


def without_tool_markup(stream: Iterable[str | ToolCall]) -> Iterator[str | ToolCall]:
    """Yields the text as it comes, and then the calls. If the server has parsed calls itself, those alone count."""
    unread = ""
    open_tag = ""  # of the element that `unread` is inside, if any
    parsed_calls: list[ToolCall] = []
    written_calls: list[ToolCall] = []
    for item in stream:
        if isinstance(item, ToolCall):
            parsed_calls.append(item)
            continue
        search_from = max(len(unread) - _LONGEST_TAG, 0)
        unread += item
        while tag := _next_tag(unread, search_from, open_tag):
            before = unread[: tag.start()]
            unread = unread[tag.end() :]
            search_from = 0
            if open_tag in CALL_ELEMENTS:
                written_calls.append(_read_call(open_tag, before))
            elif not open_tag:
                yield f"{before} "
            open_tag = tag[0] if tag[0] in ELEMENTS else ""
        if not open_tag:
            text, unread = _split_off_partial_tag(unread)
            yield text
    if open_tag in CALL_ELEMENTS:
        written_calls.append(_read_call(open_tag, unread))
    yield from parsed_calls or written_calls


def _next_tag(text: str, start: int, open_tag: str) -> re.Match[str] | None:
    """Finds the tag that ends the open element, or any tag if none is open."""
    if not open_tag:
        return _TAG.search(text, start)
    # An element also ends where the next one opens, as models forget the closing tag.
    return re.compile(f"{ELEMENTS[open_tag]}|{open_tag}").search(text, start)


def _split_off_partial_tag(text: str) -> tuple[str, str]:
    """Returns the text that is safe to speak, and an ending such as "<tool" that may yet become a tag."""
    start = text.rfind("<")
    if start >= 0 and any(tag.startswith(text[start:]) for tag in TAGS):
        return text[:start], text[start:]
    return text, ""


def _read_call(open_tag: str, body: str) -> ToolCall:
    """Reads a call that is written as XML or as JSON. One that cannot be read gets an empty name."""
    if function := _FUNCTION.search(open_tag + body):
        parameters = {name.strip(): value.strip() for name, value in _PARAMETER.findall(body)}
        return ToolCall(function[1].strip(), json.dumps(parameters))
    within_braces = body[body.find("{") : body.rfind("}") + 1]
    call = read_object(within_braces)
    if not call or not isinstance(call.get("name"), str):
        return ToolCall("", body.strip())
    arguments = call.get("arguments", call.get("parameters")) or {}
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments)
    return ToolCall(call["name"], arguments)


def read_object(text: str) -> dict[str, Any] | None:
    """Reads a JSON object, or the Python spelling that some models were trained on. Returns None if it is neither."""
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            value = read(text.strip() or "{}")
            if isinstance(value, dict):
                return dict(json.loads(json.dumps(value)))  # leaves only what JSON can hold
    return None
