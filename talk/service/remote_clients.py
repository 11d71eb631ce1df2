"""What a command on another machine may ask for. Its paths mean nothing here, and it cannot send audio away."""

import re
from collections.abc import Mapping
from copy import replace
from typing import Any

from talk.agents.identity import Caller, identified
from talk.errors import TalkError
from talk.settings import Settings
from talk.settings.load import load_settings

ALLOWED = (
    "agent", "wait_s", "stay", "speed", "lang", "pace", "endpoint_ms", "end_phrase", "stop_phrases", "idle_timeout_s",
    "voice", "languages",
)  # fmt: skip


def guest_settings(given: Mapping[str, Any]) -> Settings:
    """This machine's own settings, with those few of the guest's."""
    if not re.fullmatch(r"[\w-]*", str(given.get("voice", ""))):
        raise TalkError("a voice file cannot be used through a forwarded socket", "Give the voice's name.")
    settings = load_settings({name: str(value) for name, value in given.items() if name in ALLOWED})
    return replace(identified(settings, Caller()), folder="", push_to_talk=False)
