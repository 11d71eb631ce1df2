"""Remembers between commands that the user's last turn ended the session, so that the reply to it does not listen."""

import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from talk.session.exchange import Outcome

LASTS_S = 1440


def _marker() -> Path:
    return platformdirs.user_state_path("talk", False) / "farewell"


def remember_ending(result: Outcome) -> None:
    if result.outcome == "ended" and result.text:
        with suppress(OSError):  # the turn must be delivered whatever the disk's state
            _marker().parent.mkdir(parents=True, exist_ok=True)
            _marker().touch()


def take_farewell() -> bool:
    """Whether a last reply is due. Asking clears it."""
    try:
        age = time.time() - _marker().stat().st_mtime
        _marker().unlink()
    except OSError:
        return False
    return age < LASTS_S
