"""The name and the voice by which the user knows an agent. They are kept in a file, for every process to read."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from talk.agents.store import record_path
from talk.fs import private_folder, write_atomic


class Persona(NamedTuple):
    name: str
    folder: str  # where its session began
    voice: str = ""  # empty while it has none to itself
    is_users_choice: bool = False  # the settings name that voice


def load(agent: str) -> Persona | None:
    try:
        fields = json.loads(_path(agent).read_bytes())
        return Persona(
            str(fields["name"]), str(fields["folder"]), str(fields["voice"]), bool(fields["is_users_choice"])
        )
    except OSError, ValueError, TypeError, KeyError:
        return None


def save(agent: str, persona: Persona) -> None:
    with suppress(OSError):  # the agent then goes by its host's name, which must not stop its reply
        private_folder(_path(agent).parent)
        write_atomic(_path(agent), json.dumps(persona._asdict()).encode())


def _path(agent: str) -> Path:
    return record_path(agent).with_suffix(".persona")
