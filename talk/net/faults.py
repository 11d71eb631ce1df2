"""What a provider's refusal means. Each has a layout of its own, and some answer a wrong key with a 400."""

import json
import re
from collections.abc import Iterator
from http import HTTPStatus
from typing import Literal

Kind = Literal["key", "plan", "quota", "voice", "model", "busy", "refusal"]

POLICY_CLOSE = 1008  # the WebSocket close code for a message that breaks the server's rules
_EXPLAINING_FIELDS = ("error", "message", "msg", "detail", "err_msg", "err_code", "code", "reason", "quotaId", "param")
_WRONG_KEY = r"incorrect api key|api.key.(not valid|invalid|expired)|invalid.api.key|invalid_auth"
_NEEDS_PAID_PLAN = r"paid.plan|free users cannot"
_QUOTA_SPENT = r"insufficient.(quota|credit|funds|balance)|quota_exceeded|PerDay|\bcredits\b|spending limit"
_TRANSIENT = r"input_timeout_exceeded|too_many_concurrent|rate.limit"
_ABOUT_VOICE = r"(?<![a-z])(voice|speaker)"


class Fault(Exception):
    """A provider's refusal of a request. `status` is HTTP's, or a WebSocket's close code."""

    def __init__(self, status: int, body: str, retry_after: str = "") -> None:
        self.status = status
        self.message = _message_in(body)
        self.wait_s = _requested_wait_s(body, retry_after)

    @property
    def kind(self) -> Kind:
        """What the refusal is about, judged by its status and its words."""
        status = self.status
        if self._mentions(_NEEDS_PAID_PLAN):
            return "plan"
        if status == HTTPStatus.PAYMENT_REQUIRED or self._mentions(_QUOTA_SPENT):
            return "quota"
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN) or self._mentions(_WRONG_KEY):
            return "key"
        is_overloaded = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
        has_failed = status >= HTTPStatus.INTERNAL_SERVER_ERROR and status != POLICY_CLOSE  # close codes count too
        if is_overloaded or has_failed or self._mentions(_TRANSIENT):
            return "busy"
        if self._mentions(_ABOUT_VOICE):
            return "voice"
        if self._mentions("model"):
            return "model"
        return "refusal"

    def _mentions(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.message, re.IGNORECASE))


class Empty(Exception):
    """A reply that succeeded and holds nothing. Its text, if any, is the reason given."""


class Garbled(Exception):
    """A reply that is not what the route should send. Its text says what it is instead."""


def _requested_wait_s(body: str, retry_after: str) -> float:
    """Returns how long the provider asks to be left alone, in the body or in its Retry-After header, or else 0."""
    in_body = re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s', body)
    found = in_body or re.fullmatch(r"(\d+(?:\.\d+)?)", retry_after)
    return float(found[1]) if found else 0.0


def _message_in(body: str) -> str:
    """Returns the explanation in a body of JSON or plain text. An HTML page is taken to have none."""
    try:
        distinct = dict.fromkeys(_explanations(json.loads(body)))
    except ValueError, RecursionError:
        return "" if body.lstrip().startswith("<") else body.strip()
    return "; ".join(distinct)


def _explanations(value: object, field: str = "error") -> Iterator[str]:
    """Yields the texts of the fields that explain, at any depth. Others, like FastAPI's `input`, repeat the request."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key != "input":
                yield from _explanations(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _explanations(inner, field)
    elif isinstance(value, str) and value and field in _EXPLAINING_FIELDS:
        yield value
