"""Each agent's session record as a file in the runtime folder, so that it outlives any one process."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from talk.agents.inbox import joined
from talk.agents.record import GateRecord, ReplyProgress, SessionRecord, State, Subagent, Turn
from talk.brief_lock import locked
from talk.fs import private_folder, retry_if_shared, write_atomic
from talk.paths import file_name, former_runtime_path, runtime_path

REMOVED_AFTER_S = 86_400
CHANGE_PATIENCE_S = 0.2  # for another process that is changing a record; the microphone's sound waits too
COLLECT_PATIENCE_S = 5.0  # for another hook that is collecting the same turns


class SessionStore:
    """Knows which records it has seen, since a command that ran without the service may change one at any time."""

    def __init__(self) -> None:
        self._paths: dict[str, Path] = {}
        self._seen: dict[str, object] = {}
        self._was_held_up: dict[str, bool] = {}

    @contextmanager
    def changing(self, agent: str) -> Iterator[None]:
        """Keeps other processes from saving the record between a load and a save, which would undo their change.

        A holder that has stalled is waited for only once, since every tick of the audio loop comes here.
        """
        patience_s = 0 if self._was_held_up.get(agent) else CHANGE_PATIENCE_S
        with _locked_if_possible(self._path(agent).with_suffix(".changing"), patience_s) as is_free:
            self._was_held_up[agent] = not is_free
            yield

    def load_if_changed(self, agent: str) -> SessionRecord | None:
        version = self._version(agent)
        if version == self._seen.get(agent):
            return None
        self._seen[agent] = version
        return _read_own(self._path(agent))

    def save(self, record: SessionRecord) -> None:
        save(record)
        self._seen[record.agent] = self._version(record.agent)

    def forget(self, agent: str) -> None:
        self._paths.pop(agent, None)
        self._seen.pop(agent, None)
        self._was_held_up.pop(agent, None)

    def _path(self, agent: str) -> Path:
        if agent not in self._paths:
            self._paths[agent] = record_path(agent)
        return self._paths[agent]

    def _version(self, agent: str) -> list[tuple[int, int]]:
        version = []
        for path in (self._path(agent), self._path(agent).with_suffix(".printed")):
            with suppress(OSError):
                status = path.stat()
                version.append((status.st_ino, status.st_mtime_ns))
        return version


def record_path(agent: str) -> Path:
    return runtime_path() / "agents" / f"{file_name(agent)}.json"


def collecting(agent: str) -> AbstractContextManager[bool]:
    """Lets one process at a time collect the agent's kept turns, where there is no service to hand them out."""
    return _locked_if_possible(record_path(agent).with_suffix(".collecting"), COLLECT_PATIENCE_S)


@contextmanager
def _locked_if_possible(path: Path, patience_s: float) -> Iterator[bool]:
    """Like `locked`, but the block also runs if the lock's file cannot be made, since a turn must be delivered."""
    with ExitStack() as stack:
        is_free = True  # of other holders
        with suppress(OSError):
            is_free = stack.enter_context(locked(path, patience_s))
        yield is_free


def load(agent: str) -> SessionRecord | None:
    return _read_own(record_path(agent))


def last_printed(agent: str) -> str:
    record = load(agent)
    return record.last_printed if record else ""


def load_all() -> Iterator[SessionRecord]:
    for folder in filter(None, [runtime_path(), former_runtime_path()]):
        yield from filter(None, map(_read_own, (folder / "agents").glob("*.json")))


def save(record: SessionRecord, path: Path | None = None) -> None:
    path = path or record_path(record.agent)
    try:
        private_folder(path.parent)
        write_atomic(path, json.dumps(record._asdict()).encode())
    except OSError:  # a turn must be delivered whatever the disk's state, and not again from an old file
        with suppress(OSError):
            path.unlink()


def note_printed(agent: str, turn_times: list[float]) -> None:
    """A command's own note of what it has printed, for a service that dies before it hears of that."""
    with suppress(OSError):
        write_atomic(record_path(agent).with_suffix(".printed"), json.dumps(turn_times).encode())


def remove_old() -> None:
    """Removes the records of agents that have long been inactive.

    It skips the former runtime folder, where an old record may have the name of a live one in this folder.
    """
    for path in (runtime_path() / "agents").glob("*.json"):
        record = _read_own(path)
        if record and time.time() - record.active_at > REMOVED_AFTER_S:
            for suffix in (".json", ".printed", ".continued", ".persona", ".changing", ".collecting"):
                with suppress(OSError):  # it may be absent, or on Windows in use
                    path.with_suffix(suffix).unlink()


def read(path: Path) -> SessionRecord | None:
    try:
        fields = json.loads(retry_if_shared(path.read_bytes))
        if "state" not in fields:
            return _from_first_format(fields)
        # A later release may have added fields.
        record = SessionRecord(**{name: fields[name] for name in SessionRecord._fields if name in fields})
        turns = tuple(Turn(*turn) for turn in record.turns)
        gate = GateRecord(*record.gate)
        gate = gate._replace(subagents=tuple(Subagent(*subagent) for subagent in gate.subagents))
        return record._replace(state=State(record.state), turns=turns, reply=ReplyProgress(*record.reply), gate=gate)
    except OSError, ValueError, TypeError, KeyError:
        return None


def _from_first_format(fields: dict[str, Any]) -> SessionRecord:
    """Converts a record of talk 0.1.0, which has three fields in place of the state."""
    if fields["ended"]:
        state = State.LAST_REPLY if fields["told_of_end"] else State.ENDED
    else:
        state = State.WORKING if fields["in_session"] else State.IDLE
    reply_fields = ("reply", "reply_is_open", "reply_is_posted", "reply_is_said", "pieces_played")
    return SessionRecord(
        fields["agent"],
        fields["conversation"],
        state,
        end_reason=fields["ended"],
        ended_at=fields["active_at"] if fields["ended"] else 0.0,
        active_at=fields["active_at"],
        engaged_at=fields["active_at"],
        quiet_since=fields["quiet_since"] or None,
        turns=tuple(Turn(*turn) for turn in fields["turns"]),
        last_printed=fields["last"],
        reply=ReplyProgress(*(fields[name] for name in reply_fields)),
        interrupted_after=fields["interrupted_after"],
    )


def _read_own(path: Path) -> SessionRecord | None:
    """Reads a record, without the turns that have been printed. Another user's file may be planted, and is ignored."""
    with suppress(OSError):
        if sys.platform != "win32" and path.stat().st_uid != os.getuid():
            return None
    record = read(path)
    if not (record and record.turns):
        return record
    printed_times = _read_printed(path.with_suffix(".printed"))
    printed = joined([turn for turn in record.turns if turn.at in printed_times])
    kept = tuple(turn for turn in record.turns if turn.at not in printed_times)
    return record._replace(turns=kept, last_printed=printed or record.last_printed)


def _read_printed(path: Path) -> list[float]:
    try:
        return list(json.loads(retry_if_shared(path.read_bytes)))
    except OSError, ValueError, TypeError:
        return []
