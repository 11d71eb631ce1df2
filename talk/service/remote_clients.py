"""Limits what a command on another machine may ask for. Its paths mean nothing here, and it cannot send audio away."""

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


def remote_settings(given: Mapping[str, Any]) -> Settings:
    """Returns this machine's own settings, with the few that a remote client may choose taken from `given`."""
    if not re.fullmatch(r"[\w-]*", str(given.get("voice", ""))):
        raise TalkError("a voice file cannot be used through a forwarded socket", "Give the voice's name.")
    allowed = {name: str(value) for name, value in given.items() if name in ALLOWED}
    settings = identified(load_settings(allowed), Caller())
    return replace(settings, folder="", push_to_talk=False)
