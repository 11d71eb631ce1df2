"""Tells `talk mcp` which conversation a call comes from, which MCP itself does not.

The hook before a call of one of talk's tools leaves a note, and the server that gets the call takes it. This needs
nothing from a host but that its hook names the tool, its input and the conversation.
"""

import json
import os
import re
import time
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from talk.agents.identity import Caller
from talk.errors import TalkError
from talk.fs import write_atomic
from talk.paths import runtime_folder
from talk.process import ancestors, is_running

# The hosts join the server's name to the tool's in many ways: mcp__talk__listen, mcp_talk_listen, talk-listen.
_TOOL_NAME = re.compile(r"(?:mcp[_:]+)?talk[_:./-]+(listen|speak|stop|bus_post|bus_read)")
KEPT_S = 600  # the user may take a while to approve a call
TOGETHER_S = 2  # calls whose notes are this close in time come in the notes' order


class _Note(NamedTuple):
    host: str
    conversation: str
    call_id: str
    tool: str
    text_checksum: int
    ancestors: list[int]  # of the hook's process
    at: float


def own_tool(name: str) -> str | None:
    """Returns which tool of `talk mcp` a host means by that name, if any."""
    found = _TOOL_NAME.fullmatch(name)
    return found[1] if found else None


def note_call(caller: Caller, tool: str, given: Mapping[str, object], call_id: str = "") -> None:
    """Called by the hook before a call of that tool. `given` is the tool's input."""
    note = _Note(caller.host, caller.conversation, call_id, tool, _text_checksum(given), ancestors(), time.time())
    with suppress(OSError, TalkError):
        path = runtime_folder("mcp", "calls") / f"{os.urandom(8).hex()}.json"
        write_atomic(path, json.dumps(note._asdict()).encode())


def register_server() -> None:
    """Lets the other servers know where this one is among the processes, so that they leave it its notes."""
    with suppress(OSError, TalkError):
        write_atomic(runtime_folder("mcp", "servers") / f"{os.getpid()}.json", json.dumps(ancestors()).encode())


def take_caller(tool: str, given: Mapping[str, object], ids: Collection[str]) -> Caller | None:
    """Returns the caller that a hook has noted for this call. `ids` are any that the host has sent with it."""
    with suppress(OSError, TalkError):
        notes = {path: note for path, note in _notes() if note.tool == tool}
        if notes and (path := _choose(notes, _text_checksum(given), ids)):
            path.unlink()
            return Caller(notes[path].host, notes[path].conversation)
    return None


def _choose(notes: Mapping[Path, _Note], text_checksum: int, ids: Collection[str]) -> Path | None:
    """An id decides. Failing that, the processes and the text do, and last the time."""
    named = [path for path, note in notes.items() if note.call_id and note.call_id in ids]
    named = named or [path for path, note in notes.items() if note.conversation in ids]
    paths = named or _from_own_host(notes)
    paths = [path for path in paths if notes[path].text_checksum == text_checksum] or paths
    if not paths:
        return None
    # An older note is for a call that was denied.
    latest = max(notes[path].at for path in paths)
    together = [path for path in paths if latest - notes[path].at < TOGETHER_S]
    return min(together, key=lambda path: notes[path].at)


def _from_own_host(notes: Mapping[Path, _Note]) -> list[Path]:
    """Keeps the notes of those hooks to which no other server is more closely related than this one."""
    own = ancestors()
    others = list(_servers())
    return [
        path
        for path, note in notes.items()
        if all(_distance(note.ancestors, own) <= _distance(note.ancestors, other) for other in others)
    ]


def _distance(hook: Sequence[int], server: Sequence[int]) -> int:
    """Counts the hook's ancestors up to the first that it shares with the server."""
    return next((steps for steps, pid in enumerate(hook) if pid in server), len(hook))


def _text_checksum(given: Mapping[str, object]) -> int:
    return zlib.crc32(str(given.get("text", "")).encode(errors="replace"))


def _notes() -> Iterator[tuple[Path, _Note]]:
    for path in runtime_folder("mcp", "calls").glob("*.json"):
        with suppress(OSError, ValueError, TypeError):
            note = _Note(**json.loads(path.read_bytes()))
            if time.time() - note.at > KEPT_S:
                path.unlink()
            else:
                yield path, note


def _servers() -> Iterator[list[int]]:
    """Yields the ancestors of each server that is running."""
    for path in runtime_folder("mcp", "servers").glob("*.json"):
        with suppress(OSError, ValueError):
            if is_running(int(path.stem)):
                yield json.loads(path.read_bytes())
            else:
                path.unlink()
