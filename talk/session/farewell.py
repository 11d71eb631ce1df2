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
    with suppress(OSError):  # the turn must be delivered whatever the disk's state
        _marker().unlink(missing_ok=True)
        if result.outcome == "ended" and result.text:
            _marker().parent.mkdir(parents=True, exist_ok=True)
            _marker().touch()


def farewell_due() -> bool:
    try:
        return time.time() - _marker().stat().st_mtime < LASTS_S
    except OSError:
        return False
