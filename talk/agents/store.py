"""What is remembered for one agent between its commands. It is a file, so that it outlives any one process."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from talk.agents import receipts
from talk.fs import private_folder, write_atomic
from talk.paths import file_name, runtime_path
from talk.session.controls import last_stop

KEPT_S = 7200  # after which an uncollected turn is no longer an instruction; it is still in the archive
SESSION_LAPSES_S = 1440
RETRY_S = 120


class Turn(NamedTuple):
    at: float
    text: str


@dataclass
class Mailbox:
    """Times are seconds since the epoch."""

    agent: str
    conversation: str = ""
    turns: list[Turn] = field(default_factory=list)
    last: str = ""  # the turns last handed over
    in_session: bool = False
    active_at: float = 0.0
    quiet_since: float = 0.0  # while it waits, over however many commands
    ended: str | None = None  # why, until the last reply has been said
    told_of_end: bool = False
    reply: str = ""
    reply_is_open: bool = False  # no command has reported on it, so the same text again is a retry
    reply_is_posted: bool = False
    reply_is_said: bool = False
    pieces_played: int = 0
    interrupted_after: str | None = None

    def age(self, now: float) -> None:
        """Forget what no longer holds after so long."""
        away = now - self.active_at
        self.turns = [turn for turn in self.turns if now - turn.at < KEPT_S]
        if away > RETRY_S:
            self.reply_is_open, self.quiet_since = False, 0.0
        stopped_at, by = last_stop()
        if stopped_at > self.active_at:
            self.stop(by)
        if away > SESSION_LAPSES_S and not self.turns:
            self.in_session, self.ended, self.interrupted_after = False, None, None

    def stop(self, by: str, was_listening: bool = False) -> None:
        """After `talk stop` its next reply does not listen, unless it gave that itself and so knows."""
        if not self.in_session or self.ended:
            return
        is_own = by and by == self.conversation and not self.turns
        self.in_session = bool(not is_own and (was_listening or self.turns))
        self.ended, self.told_of_end = None if is_own else "talk stop", not self.in_session

    def reload(self) -> None:
        """A command that ran without the service may have written to it."""
        vars(self).update(vars(load(self.agent) or self))

    def save(self, path: Path | None = None) -> None:
        path = path or _path(self.agent)
        try:
            private_folder(path.parent)
            write_atomic(path, json.dumps(vars(self)).encode())
        except OSError:  # a turn must be delivered whatever the disk's state, and not again from an old file
            with suppress(OSError):
                path.unlink()


def load(agent: str, path: Path | None = None) -> Mailbox | None:
    return _read(path) if path else _read_own(_path(agent))


def last_turn(agent: str, path: Path | None = None) -> str:
    box = load(agent, path)
    return box.last if box else ""


def everyone() -> Iterator[Mailbox]:
    return filter(None, map(_read_own, (runtime_path() / "agents").glob("*.json")))


def remove_old() -> None:
    for box in everyone():
        if time.time() - box.active_at > 12 * KEPT_S:
            for ending in (".json", ".printed", ".continued"):
                _path(box.agent).with_suffix(ending).unlink(missing_ok=True)


def _path(agent: str) -> Path:
    return runtime_path() / "agents" / f"{file_name(agent)}.json"


def _read_own(path: Path) -> Mailbox | None:
    """Without the turns that have been printed. In a folder that is open to others, they might have planted it."""
    with suppress(OSError):
        if sys.platform != "win32" and path.stat().st_uid != os.getuid():
            return None
    box = _read(path)
    if box and box.turns:
        printed = receipts.printed(box.agent)
        box.last = "\n".join(turn.text for turn in box.turns if turn.at in printed) or box.last
        box.turns = [turn for turn in box.turns if turn.at not in printed]
    return box


def _read(path: Path) -> Mailbox | None:
    try:
        box = Mailbox(**json.loads(path.read_bytes()))
        box.turns = [Turn(*turn) for turn in box.turns]
    except OSError, ValueError, TypeError:
        return None
    return box
