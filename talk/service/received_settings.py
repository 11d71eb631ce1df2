"""A command's settings are checked on its connection's thread, since a fault on the main one would fail everyone."""

import math
import os
from typing import Any

from talk.paths import file_name
from talk.service.protocol import Json, malformed
from talk.settings import SPECS, Settings


def local_settings(given: Json) -> Settings:
    """Those of a command on this machine, which has already read them from wherever they were given."""
    values = {}
    for name, value in given.items():
        try:
            values[name] = _checked(name, value)
        except Exception:  # each kind of setting has its own way to fail on a value of the wrong type
            raise malformed(name) from None
    settings = Settings(**values)
    file_name(settings.agent)  # refuses one that is too long
    return settings


def _checked(name: str, value: Any) -> Any:
    if name not in Settings.names:
        raise ValueError
    converted = SPECS[name].type.convert(value, None, None) if name in SPECS else str(value)
    if isinstance(converted, str | tuple):
        if not isinstance(value, str) or b"\0" in os.fsencode(value):  # the system takes no such path
            raise ValueError
        # A path is absolute already, and a name must not become one here.
        return value if isinstance(converted, str) else converted
    if converted != value or not math.isfinite(converted):
        raise ValueError
    return converted
