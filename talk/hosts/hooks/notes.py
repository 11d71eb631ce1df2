"""Short notes that a hook leaves in the runtime folder, about what its host tells only the hook."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from talk.errors import TalkError
from talk.fs import remove_older_than, write_atomic
from talk.paths import runtime_folder, runtime_path

KEPT_S = 86_400


def leave_note(subject: list[str], text: str) -> None:
    with suppress(OSError, TalkError):
        remove_older_than(runtime_folder("notes").iterdir(), KEPT_S)
        write_atomic(_path(subject), text.encode(errors="replace"))


def read_note(subject: list[str], max_age_s: float = KEPT_S) -> str:
    """Returns the latest note on the subject, or "" if there is none that is so recent."""
    path = _path(subject)
    with suppress(OSError):
        if time.time() - path.stat().st_mtime <= max_age_s:
            return path.read_text("utf-8", errors="replace")
    return ""


def _path(subject: list[str]) -> Path:
    return runtime_path() / "notes" / hashlib.sha256(ascii(subject).encode()).hexdigest()
