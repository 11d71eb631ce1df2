"""Takes tool calls that were written as text out of a reply, so that no markup is ever spoken."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from talk.assistant.chat.protocol import ToolCall

CALLS = {"<tool_call>": "</tool_call>", "<function=": "</function>"}
BLOCKS = CALLS | {"<tool_response>": "</tool_response>", "<tools>": "</tools>"}
TAGS = (*BLOCKS, *BLOCKS.values(), "</think>")

_TAG = re.compile("|".join(TAGS))
_LONGEST_TAG = max(map(len, TAGS))
_FUNCTION = re.compile(r"<function=([^<>]*)>")
_PARAMETER = re.compile(r"<parameter=([^<>]*)>(.*?)(?=</?parameter|</function>|\Z)", re.DOTALL)


def without_markup(stream: Iterable[str | ToolCall]) -> Iterator[str | ToolCall]:
    """The text as it comes, then the calls. Where the server has parsed calls itself, those alone count."""
    unread, opened = "", ""
    parsed: list[ToolCall] = []
    written: list[ToolCall] = []
    for item in stream:
        if isinstance(item, ToolCall):
            parsed.append(item)
            continue
        searched, unread = max(len(unread) - _LONGEST_TAG, 0), unread + item
        # A block also ends where the next one opens, as models forget the closing tag.
        while tag := (re.compile(f"{BLOCKS[opened]}|{opened}") if opened else _TAG).search(unread, searched):
            before, unread, searched = unread[: tag.start()], unread[tag.end() :], 0
            if opened in CALLS:
                written.append(_call(opened, before))
            elif not opened:
                yield f"{before} "
            opened = tag[0] if tag[0] in BLOCKS else ""
        if not opened:
            start = unread.rfind("<")
            clear = start if start >= 0 and any(tag.startswith(unread[start:]) for tag in TAGS) else len(unread)
            yield unread[:clear]
            unread = unread[clear:]
    if opened in CALLS:
        written.append(_call(opened, unread))
    yield from parsed or written


def _call(opened: str, body: str) -> ToolCall:
    if function := _FUNCTION.search(opened + body):
        arguments = {name.strip(): value.strip() for name, value in _PARAMETER.findall(body)}
        return ToolCall(function[1].strip(), json.dumps(arguments))
    call = read_object(body[body.find("{") : body.rfind("}") + 1])
    if not call or not isinstance(call.get("name"), str):
        return ToolCall("", body.strip())
    given = call.get("arguments", call.get("parameters")) or {}
    return ToolCall(call["name"], given if isinstance(given, str) else json.dumps(given))


def read_object(text: str) -> dict[str, Any] | None:
    """JSON, or the Python spelling of it that some models were trained on. None if it is neither."""
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if isinstance(value := read(text.strip() or "{}"), dict):
                return dict(json.loads(json.dumps(value)))
    return None
