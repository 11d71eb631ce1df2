"""Lets `listen` and `speak` know that their host runs talk's hooks. Its settings would not show an untrusted one."""

from contextlib import suppress
from pathlib import Path

from talk.errors import TalkError
from talk.fs import remove_older_than
from talk.paths import file_name, fitting_name, runtime_folder, runtime_path

KEPT_S = 86_400


def note_hooks(conversation: str) -> None:
    """Called by the hook that comes before one of talk's commands."""
    with suppress(OSError, TalkError):
        remove_older_than(runtime_folder("hooked").iterdir(), KEPT_S)
        _mark(conversation).touch()


def has_hooks(conversations: str) -> bool:
    """One host may have started another, so there may be several ids."""
    with suppress(OSError):
        return any(_mark(conversation).is_file() for conversation in conversations.split())
    return False


def _mark(conversation: str) -> Path:
    return runtime_path() / "hooked" / file_name(fitting_name(conversation))
