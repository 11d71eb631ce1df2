"""What a provider's refusal means. Each has a layout of its own, and some answer a wrong key with a 400."""

import json
import re
from collections.abc import Iterator
from typing import Literal

Kind = Literal["key", "quota", "voice", "model", "busy", "refusal"]

POLICY_CLOSE = 1008
_FIELDS = ("error", "message", "msg", "detail", "err_msg", "err_code", "code", "reason", "quotaId")
_WRONG_KEY = r"incorrect api key|api.key.(not valid|invalid|expired)|invalid.api.key|invalid_auth"
_SPENT = r"insufficient.(quota|credit|funds|balance)|quota_exceeded|PerDay|\bcredits\b|spending limit"
_PASSING = r"input_timeout_exceeded|too_many_concurrent|rate.limit"


class Fault(Exception):
    """`status` is HTTP's, or a WebSocket's close code."""

    def __init__(self, status: int, body: str, retry_after: str = "") -> None:
        self.status, self.said = status, _said(body)
        wait = re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s', body) or re.fullmatch(r"(\d+(?:\.\d+)?)", retry_after)
        self.wait_s = float(wait[1]) if wait else 0.0

    @property
    def kind(self) -> Kind:
        def says(pattern: str) -> bool:
            return bool(re.search(pattern, self.said, re.IGNORECASE))

        status = self.status
        if status == 402 or says(_SPENT):
            return "quota"
        if status in (401, 403) or says(_WRONG_KEY):
            return "key"
        if status in (408, 429) or (status >= 500 and status != POLICY_CLOSE) or says(_PASSING):
            return "busy"
        return "voice" if says(r"(?<![a-z])(voice|speaker)") else "model" if says("model") else "refusal"


class Empty(Exception):
    """A reply that succeeded and holds nothing. Its text, if any, is the reason given."""


class Garbled(Exception):
    """A reply that is not what the route should send. Its text says what it is instead."""


def _said(body: str) -> str:
    try:
        return "; ".join(dict.fromkeys(_messages(json.loads(body))))
    except ValueError, RecursionError:
        return "" if body.lstrip().startswith("<") else body.strip()


def _messages(value: object, name: str = "error") -> Iterator[str]:
    """Only from fields that explain: others, such as FastAPI's `input`, repeat the request."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _messages(inner, key) if key != "input" else ()
    elif isinstance(value, list):
        for inner in value:
            yield from _messages(inner, name)
    elif isinstance(value, str) and value and name in _FIELDS:
        yield value
