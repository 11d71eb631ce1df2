"""Chat with any OpenAI-compatible server."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast
from urllib.parse import SplitResult, parse_qsl, urlsplit

import openai

from talk.engines.protocols import Cancel, Message
from talk.errors import TalkError
from talk.settings import Settings
from talk.text.speakable import WithoutThinking

TIMEOUT = openai.Timeout(120, connect=5)  # a local server may load its model on the first request
CHECK_TIMEOUT_S = 10


class OpenAIChat:
    def __init__(self, url: str, key: str, model: str, settings: Settings) -> None:
        host = _host(url)
        self._place = f"the chat server at {url.replace(host.netloc, host.netloc.rpartition('@')[2]).partition('?')[0]}"
        self._key = key = key.strip()
        if not (key.isascii() and key.isprintable()):
            raise TalkError("the chat key has a character that no key has", "Copy it again, without quotes.")
        is_local = host.hostname in ("localhost", "127.0.0.1", "::1")
        if host.hostname != "api.openai.com":
            # The library sends these to whichever server it is pointed at.
            for variable in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS", "OPENAI_ADMIN_KEY"):
                os.environ.pop(variable, None)
        self._client = openai.OpenAI(
            base_url=url.partition("?")[0].rstrip("/").removesuffix("/chat/completions"),
            default_query=dict(parse_qsl(host.query)),
            api_key=key or "none",
            timeout=TIMEOUT,
            max_retries=0 if is_local else 1,
            http_client=openai.DefaultHttpxClient(trust_env=not is_local),  # loopback must not go through a proxy
        )
        self._create = self._client.chat.completions.create  # its imports would otherwise delay the first reply
        self.model = self._checked_model(model)
        limit = "max_completion_tokens" if host.hostname == "api.openai.com" else "max_tokens"
        self._options: dict[str, Any] = {"model": self.model, limit: settings.max_reply}
        if settings.seed is not None:
            self._options["seed"] = settings.seed
        if is_local:
            self._options["extra_body"] = {"chat_template_kwargs": {"enable_thinking": False}}

    def _checked_model(self, model: str) -> str:
        """Asking for the list also finds out now, before anyone has spoken, whether the server is there."""
        with self._explained():
            try:
                listed = [each.id for each in self._client.models.list(timeout=CHECK_TIMEOUT_S).data]
            except (openai.APIStatusError, AttributeError, TypeError, ValueError) as error:
                if isinstance(error, openai.AuthenticationError):
                    raise
                listed = []  # not every server has a list
        if not (model or listed):
            raise TalkError(f"{self._place} lists no models", "Check that the URL ends in /v1, or give --chat-model.")
        return model or listed[0]

    def reply(self, messages: Sequence[Message], cancel: Cancel) -> Iterator[str]:
        thinking = WithoutThinking()
        # Leaving the block closes the connection, which is what tells the server to stop.
        with self._explained(), self._create(messages=cast(Any, messages), stream=True, **self._options) as stream:
            for chunk in stream:
                if cancel.requested:
                    return
                if chunk.choices and chunk.choices[0].delta and (text := chunk.choices[0].delta.content):
                    yield thinking.feed(text)
        yield thinking.finish()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except openai.AuthenticationError:
            raise TalkError(f"{self._place} refused the key", "Set TALK_CHAT_API_KEY or --chat-api-key.") from None
        except openai.APIConnectionError as error:
            cause = f"cannot reach {self._place}: {error.__cause__ or error}"
            raise TalkError(cause, "Start it or correct --chat-url; without that flag talk hosts a model.") from None
        except Exception as error:  # a stream that breaks raises the HTTP library's own errors
            said = str(error).replace(self._key, "[key]") if self._key else str(error)
            raise TalkError(f"{self._place} failed: {said:.200}", "Check --chat-model and the server's log.") from None


def _host(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise TalkError("--chat-url is not a valid URL", "Write it like http://127.0.0.1:8080/v1.")
