"""Chat with any OpenAI-compatible server."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import openai

from talk.assistant.chat.openai_client import OPENAI_HOST, make_client
from talk.assistant.chat.protocol import Message, Schema, ToolCall, ToolsRefused
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.net.keys import checked_key
from talk.net.urls import checked_url, is_loopback, without_login
from talk.settings.assistant import ChatSettings
from talk.text.thinking import WithoutThinking

CHECK_TIMEOUT_S = 10
FEWEST_FOR_TOOLS = 550e6  # parameters. Qwen3-0.6B calls tools; smaller models recite them


class OpenAIChat:
    def __init__(self, url: str, key: str, model: str, settings: ChatSettings) -> None:
        host = checked_url(url, "--chat-url")
        self._place = f"the chat server at {host.scheme}://{without_login(host)}{host.path}"
        self._key = key = checked_key(key.strip(), "the chat key")
        is_local = is_loopback(host)
        self._client = make_client(host, key)
        self._create = self._client.chat.completions.create  # its imports would otherwise delay the first reply
        listed = self._listed_models()
        if not (model or listed):
            raise TalkError(f"{self._place} lists no models", "Check that the URL ends in /v1, or give --chat-model.")
        self.model = model or next(iter(listed))
        self.calls_tools = (listed.get(self.model) or _size_by_name(self.model)) >= FEWEST_FOR_TOOLS
        limit = "max_completion_tokens" if host.hostname == OPENAI_HOST else "max_tokens"
        self._options: dict[str, Any] = {"model": self.model, limit: settings.max_reply}
        if settings.seed is not None:
            self._options["seed"] = settings.seed
        self._extra_body: dict[str, Any] = {"chat_template_kwargs": {"enable_thinking": False}} if is_local else {}

    def _listed_models(self) -> dict[str, float]:
        """With their sizes, where the server tells. Asking also finds out now whether the server is there."""
        with self._explained():
            try:
                models = self._client.models.list(timeout=CHECK_TIMEOUT_S).data
                return {each.id: float((getattr(each, "meta", None) or {}).get("n_params") or 0) for each in models}
            except (openai.APIStatusError, AttributeError, TypeError, ValueError) as error:
                if isinstance(error, openai.AuthenticationError):
                    raise
                return {}  # not every server has a list

    def reply(self, messages: Sequence[Message], cancel: Cancel) -> Iterator[str]:
        return (text for text in self.act(messages, (), cancel) if isinstance(text, str))

    def act(self, messages: Sequence[Message], tools: Sequence[Schema], cancel: Cancel) -> Iterator[str | ToolCall]:
        thinking = WithoutThinking()
        calls: dict[tuple[int, str], ToolCall] = {}
        # Leaving the block closes the connection, which is what tells the server to stop.
        with self._explained(), self._open(messages, tools) as stream:
            for chunk in stream:
                if cancel.requested:
                    return
                if delta := chunk.choices and chunk.choices[0].delta:
                    if delta.content:
                        yield thinking.feed(delta.content)
                    for part in delta.tool_calls or ():
                        _gather(calls, part)
        yield thinking.finish()
        yield from calls.values()

    def _open(self, messages: Sequence[Message], tools: Sequence[Schema]) -> Any:
        first, *rest = messages
        if first["role"] == "system" and re.search(r"qwen3(?![.\d])", self.model, re.IGNORECASE):
            # Its own switch, for servers that do not get or do not heed the template's.
            first = {**first, "content": f"{first['content']} /no_think"}
        # As extra body the schemas are sent as they are. The library would walk through them for every request.
        body = self._extra_body | ({"tools": tools} if tools else {})
        try:
            return self._create(messages=cast(Any, [first, *rest]), stream=True, extra_body=body, **self._options)
        except openai.APIStatusError as error:
            if tools and error.status_code in (400, 404, 422, 500) and re.search("tool|function", str(error), re.I):
                self.calls_tools = False
                raise ToolsRefused from None
            raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ToolsRefused:
            raise
        except openai.AuthenticationError:
            raise TalkError(f"{self._place} refused the key", "Set TALK_CHAT_API_KEY or --chat-api-key.") from None
        except openai.APIConnectionError as error:
            cause = f"cannot reach {self._place}: {error.__cause__ or error}"
            raise TalkError(cause, "Start it or correct --chat-url; without that flag talk hosts a model.") from None
        except Exception as error:  # a stream that breaks raises the HTTP library's own errors
            said = str(error).replace(self._key, "[key]") if self._key else str(error)
            raise TalkError(f"{self._place} failed: {said:.200}", "Check --chat-model and the server's log.") from None


def _gather(calls: dict[tuple[int, str], ToolCall], part: Any) -> None:
    """A call comes in parts that share an index. Some servers give every call the same one, but an id of its own."""
    key = (part.index, part.id)
    if not part.id:
        key = next((each for each in reversed(calls) if each[0] == part.index), key)
    call = calls.get(key, ToolCall("", "", part.id or ""))
    name, arguments = (part.function.name, part.function.arguments or "") if part.function else ("", "")
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    calls[key] = ToolCall(call.name or name or "", call.arguments + text, call.id)


def _size_by_name(model: str) -> float:
    size = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([mb])(?![a-z\d])", model.lower())
    parameters = float(size[1]) * {"m": 1e6, "b": 1e9}[size[2]] if size else math.inf
    return parameters if parameters >= 1e7 else math.inf  # "1M" is the length of a context
