"""The conversation at one moment, as a file in the runtime folder. `talk watch` reads it, and so disturbs nobody."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from talk.fs import private_folder, write_atomic
from talk.paths import runtime_path
from talk.process import is_running

WATCHED_S = 5  # for which a watcher's note holds

# idle: the microphone is closed. hearing: the user is speaking. preparing: a reply has yet to sound.
Activity = Literal["idle", "listening", "hearing", "preparing", "speaking"]
# held: a turn that talk asks about. unaddressed: one about which it got no answer.
# withdrawn: one that the user has taken back. remark: talk's own words.
LineKind = Literal["turn", "doubtful", "held", "unaddressed", "withdrawn", "reply", "remark"]


class Line(NamedTuple):
    """A turn and the agent that got it, or a reply and the agent that said it."""

    at: float
    kind: LineKind
    agent: str
    text: str


class AgentView(NamedTuple):
    name: str
    is_waiting: bool  # for the user; or else it works
    kept_turns: int  # which it has yet to fetch
    queued_replies: int  # which have yet to begin


class Snapshot(NamedTuple):
    pid: int = 0
    activity: Activity = "idle"
    is_asleep: bool = False
    agent: str = ""  # the one that speaks, or else the one that would get a turn
    live_words: str = ""
    level: float = 0.0  # RMS of whoever has the floor, given only while someone watches
    agents: tuple[AgentView, ...] = ()
    lines: tuple[Line, ...] = ()  # the latest few


def save(snapshot: Snapshot) -> None:
    """Each process has a file of its own, as a command may work beside the service."""
    with suppress(OSError):  # the conversation goes on unseen
        path = private_folder(_folder()) / f"{snapshot.pid}.json"
        if not path.exists():
            _remove_those_of_ended_processes()
        write_atomic(path, json.dumps(snapshot._asdict()).encode())


def _remove_those_of_ended_processes() -> None:
    for path in _folder().glob("*.json"):
        if not is_running(_read(path).pid):
            path.unlink(missing_ok=True)


def load() -> Snapshot:
    """Returns that of the process that has most to show, with the lines of all, even of one that has just ended."""
    stored = [_read(path) for path in _folder().glob("*.json")]
    lines = sorted(line for each in stored for line in each.lines)
    running = [each for each in stored if is_running(each.pid)]
    foremost = max(running, key=lambda each: (each.activity != "idle", len(each.agents)), default=Snapshot())
    return foremost._replace(lines=tuple(lines))


def _read(path: Path) -> Snapshot:
    try:
        fields = json.loads(path.read_bytes())
        stored = Snapshot(**{name: fields[name] for name in Snapshot._fields})
        agents = tuple(AgentView(*agent) for agent in stored.agents)
        return stored._replace(agents=agents, lines=tuple(Line(*line) for line in stored.lines))
    except OSError, ValueError, TypeError, KeyError:
        return Snapshot()


def note_watching() -> None:
    with suppress(OSError):  # with no such folder, there is nothing to watch yet
        (_folder() / "watched").touch()


def is_watched() -> bool:
    try:
        return abs(time.time() - (_folder() / "watched").stat().st_mtime) < WATCHED_S
    except OSError:
        return False


def _folder() -> Path:
    return runtime_path() / "snapshots"
