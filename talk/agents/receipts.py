"""A command's own note of the turns that it has printed, for a service that dies before it hears of that."""

import json
from contextlib import suppress
from pathlib import Path

from talk.fs import write_atomic
from talk.paths import file_name, runtime_path


def note_printed(agent: str, times: list[float]) -> None:
    with suppress(OSError):
        write_atomic(path(agent), json.dumps(times).encode())


def printed(agent: str) -> list[float]:
    try:
        return list(json.loads(path(agent).read_bytes()))
    except OSError, ValueError, TypeError:
        return []


def path(agent: str) -> Path:
    return runtime_path() / "agents" / f"{file_name(agent)}.printed"
