"""Chat with any OpenAI-compatible server."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import openai

from talk.assistant.chat.openai_client import make_client
from talk.assistant.chat.protocol import Message, Schema, ToolCall, ToolsRefused
from talk.assistant.chat.streamed_calls import StreamedCalls
from talk.assistant.chat.thinking_switches import ThinkingSwitches
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.net.keys import checked_key
from talk.net.urls import OPENAI_HOST, checked_url, is_loopback, without_login
from talk.notices import notice
from talk.settings.assistant import ChatSettings
from talk.text.thinking import WithoutThinking

CHECK_TIMEOUT_S = 10
FEWEST_PARAMETERS_FOR_TOOLS = 550e6  # Qwen3-0.6B calls tools; smaller models recite them
FEWEST_PLAUSIBLE_PARAMETERS = 1e7  # "1M" in a model's name is the length of its context
BAD_REQUEST_STATUSES = (400, 422)
REFUSAL_STATUSES = (*BAD_REQUEST_STATUSES, 404, 500)


class OpenAIChat:
    """A chat model on a server. With an empty `model`, it uses the first one that the server lists."""

    def __init__(self, url: str, key: str, model: str, settings: ChatSettings) -> None:
        address = checked_url(url, "--chat-url")
        self._description = f"the chat server at {address.scheme}://{without_login(address)}{address.path}"
        self._key = checked_key(key.strip(), "the chat key")
        self._client = make_client(address, self._key)
        self._create = self._client.chat.completions.create  # its imports would otherwise delay the first reply

        listed = self._listed_models()
        if not (model or listed):
            remedy = "Check that the URL ends in /v1, or give --chat-model."
            raise TalkError(f"{self._description} lists no models", remedy)
        self.model = model or next(iter(listed))
        parameters = listed.get(self.model) or _parameters_by_name(self.model)
        self.calls_tools = parameters >= FEWEST_PARAMETERS_FOR_TOOLS

        limit_name = "max_completion_tokens" if address.hostname == OPENAI_HOST else "max_tokens"
        self._options: dict[str, Any] = {"model": self.model, limit_name: settings.max_reply}
        if settings.seed is not None:
            self._options["seed"] = settings.seed
        self._switches = ThinkingSwitches.for_server(is_local=is_loopback(address))

    def _listed_models(self) -> dict[str, float]:
        """Returns each model's number of parameters, or 0 if untold. Asking also shows now if the server is there."""
        with self._explaining_errors():
            try:
                models = self._client.models.list(timeout=CHECK_TIMEOUT_S).data
                return {model.id: _listed_parameters(model) for model in models}
            except openai.AuthenticationError:
                raise
            except openai.APIStatusError, AttributeError, TypeError, ValueError:
                return {}  # not every server has a list

    def reply(self, messages: Sequence[Message], cancel: Cancel) -> Iterator[str]:
        return (text for text in self.act(messages, (), cancel) if isinstance(text, str))

    def act(self, messages: Sequence[Message], tools: Sequence[Schema], cancel: Cancel) -> Iterator[str | ToolCall]:
        thinking = WithoutThinking()
        calls = StreamedCalls()
        has_text = False
        finish_reason = None
        # Leaving the block closes the connection, which is what tells the server to stop.
        with self._explaining_errors(), self._open_stream(messages, tools) as stream:
            for chunk in stream:
                if cancel.requested:
                    return
                if not chunk.choices:
                    continue
                finish_reason = chunk.choices[0].finish_reason or finish_reason
                delta = chunk.choices[0].delta
                if not delta:
                    continue
                if delta.content:
                    text = thinking.feed(delta.content)
                    has_text = has_text or bool(text.strip())
                    yield text
                calls.add(delta)
        last_text = thinking.finish()
        if finish_reason == "length" and not (has_text or last_text.strip() or calls.finished()):
            cause = f"{self.model} spent the whole reply on thinking"
            raise TalkError(cause, "Raise --max-reply, or choose a model that can answer without.")
        yield last_text
        yield from calls.finished()

    def _open_stream(self, messages: Sequence[Message], tools: Sequence[Schema]) -> Any:
        """Sends the request and returns the reply's stream. Raises `ToolsRefused` if the server objects to tools."""
        first, *rest = messages
        if first["role"] == "system" and re.search(r"qwen3(?![.\d])", self.model, re.IGNORECASE):
            # This is Qwen3's own switch, for servers that do not get the template's or that ignore it.
            first = {**first, "content": f"{first['content']} /no_think"}
        # As extra body the schemas are sent as they are. The library would walk through them for every request.
        body = {"tools": tools} if tools else {}
        switches = self._switches
        while True:
            try:
                stream = self._create(
                    messages=cast(Any, [first, *rest]), stream=True, extra_body=body | switches.fields, **self._options
                )
            except openai.APIStatusError as error:
                if error.status_code not in REFUSAL_STATUSES:
                    raise
                if fewer := switches.without_named(str(error)):
                    switches = fewer
                elif tools and re.search("tool|function", str(error), re.IGNORECASE):
                    self._switches = switches
                    self.calls_tools = False
                    notice(f"{self._description} refuses tools for {self.model}; talk's own commands take their place.")
                    raise ToolsRefused from None
                elif error.status_code in BAD_REQUEST_STATUSES and switches.are_untried:  # it may not say what is wrong
                    switches = ThinkingSwitches({})
                else:
                    raise
            else:
                self._switches = switches.accepted()
                return stream

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        """Turns the libraries' errors into messages for the user, which never show the key."""
        try:
            yield
        except ToolsRefused:
            raise
        except openai.AuthenticationError:
            raise TalkError(
                f"{self._description} refused the key", "Set TALK_CHAT_API_KEY or --chat-api-key."
            ) from None
        except openai.APIConnectionError as error:
            cause = f"cannot reach {self._description}: {error.__cause__ or error}"
            raise TalkError(cause, "Start it or correct --chat-url; without that flag talk hosts a model.") from None
        except Exception as error:  # a stream that breaks raises the HTTP library's own errors
            message = str(error)
            if self._key:
                message = message.replace(self._key, "[key]")
            remedy = "Check --chat-model and the server's log."
            raise TalkError(f"{self._description} failed: {message:.200}", remedy) from None


def _listed_parameters(model: object) -> float:
    metadata = getattr(model, "meta", None) or {}
    return float(metadata.get("n_params") or 0)


def _parameters_by_name(model: str) -> float:
    """Returns the number of parameters that a name such as "qwen3-0.6b" tells, or infinity if it tells none."""
    size = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([mb])(?![a-z\d])", model.lower())
    if not size:
        return math.inf
    number, suffix = size.groups()
    parameters = float(number) * {"m": 1e6, "b": 1e9}[suffix]
    return parameters if parameters >= FEWEST_PLAUSIBLE_PARAMETERS else math.inf
