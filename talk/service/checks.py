"""A request is checked on its own connection's thread, since a fault on the room's would fail everyone's command."""

import math
import os
from typing import Any, get_args

from talk.agents.request import MOST_CHARACTERS, Wants
from talk.errors import TalkError
from talk.paths import file_name
from talk.service.environment import is_adopted
from talk.service.transport import Message
from talk.settings import SPECS, Settings

_ERRAND: dict[str, type] = {"file": str, "text": str}
FIELDS: dict[str, dict[str, type]] = {
    "call": {"text": str, "wants": str, "conversation": str, "is_aside": bool, "began": float},
    "transcribe": _ERRAND,
    "write": _ERRAND,
    "start": {},
    "last": {},
}


def malformed(what: str) -> TalkError:
    return TalkError(f"the service got a request with a bad `{what:.40}`", "Install the same talk everywhere.")


def check_request(message: Message) -> None:
    if not isinstance(action := message.get("action"), str) or action not in FIELDS:
        raise malformed("action")
    for name, kind in (FIELDS[action] | {"settings": dict}).items():
        if not isinstance(message.get(name), kind):
            raise malformed(name)
    if len(message["text"] if "text" in FIELDS[action] else "") > MOST_CHARACTERS:
        raise malformed("text")
    if action == "call" and message["wants"] not in set(get_args(Wants)) - {"" if message["text"] else "nothing"}:
        raise malformed("wants")


def own_settings(message: Message) -> Settings:
    """Those of a command on this machine, which has already read them from wherever they were given."""
    around = message.get("surroundings")
    if not isinstance(around, dict) or not all(_is_variable(*each) for each in around.items()):
        raise malformed("surroundings")
    values = {}
    for name, value in message["settings"].items():
        try:
            values[name] = _checked(name, value)
        except Exception:
            raise malformed(name) from None
    settings = Settings(**values)
    file_name(settings.agent)
    return settings


def _checked(name: str, value: Any) -> Any:
    converted = SPECS[name].type.convert(value, None, None) if name in SPECS else str(value)
    if name not in Settings.__dataclass_fields__:
        raise ValueError
    if isinstance(converted, str):
        is_fit, converted = _is_text(value), value  # a path is absolute already, and a name must not become one
    else:
        is_fit = converted == value and math.isfinite(converted)
    if not is_fit:
        raise ValueError
    return converted


def _is_variable(name: str, value: object) -> bool:
    return is_adopted(name) and "=" not in name and _is_text(name) and _is_text(value)


def _is_text(value: object) -> bool:
    """Such as the system takes for a path or a variable."""
    try:
        return isinstance(value, str) and b"\0" not in os.fsencode(value)
    except UnicodeError:
        return False
