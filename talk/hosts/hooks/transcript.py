"""Finds out from the host's transcript when the model was asked for the answer that holds a tool call.

No hook is told which calls belong to one answer. A transcript has a JSON object on each line. Claude Code's and
Codex's hold each part of an answer, while those of Gemini CLI and VS Code show each request to the model.
"""

import json
import mmap
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

WRITING_S = 1.0  # Claude Code writes a call down about 0.1 s after it has started the hook
LOOK_EVERY_S = 0.01
MOST_ENTRIES = 2000  # that are searched, from the end
# How long ago the model is taken to have been asked, at most, where the transcript does not tell.
WITHOUT_TRANSCRIPT_S = 2.0
WITHOUT_CALL_S = 30.0

CLAUDE_INPUTS = ("user", "attachment", "api-request")
CODEX_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
VSCODE_REQUEST = "assistant.turn_start"


class _Entry(NamedTuple):
    """A part of one of the model's answers, or else something that the model was given."""

    is_answer: bool
    answer_id: str  # Claude Code's; Codex needs none, as it writes no result until the answer is whole
    at: float
    line: bytes
    is_request: bool = False  # the model was asked then, and the transcript does not show the calls of its answer


class _Answer(NamedTuple):
    asked_at: float
    has_call: bool
    is_request: bool = False


def when_asked(event: Mapping[str, Any], told_at: float) -> float:
    """Returns a time by which the model had read all that it was told, when it issued the event's call.

    It takes only as much trouble as is needed to tell whether that time is after `told_at`.
    """
    if isinstance(asked_at := event.get("asked_at"), int | float):  # talk's plug-ins and Copilot CLI need no transcript
        return asked_at
    path = _transcript_of(event)
    call = json.dumps(str(event.get("tool_use_id"))).encode()
    began = time.time()
    deadline = time.monotonic() + WRITING_S
    while answer := _latest_answer(path, call):
        if answer.has_call or answer.asked_at >= told_at:
            return answer.asked_at
        if answer.is_request or time.monotonic() > deadline:  # the latter as for a call that a script makes
            return max(answer.asked_at, began - WITHOUT_CALL_S)
        time.sleep(LOOK_EVERY_S)
    return began - WITHOUT_TRANSCRIPT_S


def _transcript_of(event: Mapping[str, Any]) -> Path:
    path = Path(str(event.get("transcript_path") or ""))
    subagent = event.get("agent_id")
    is_subagents_own = path.name.startswith("rollout-") or path.stem == subagent
    if subagent and not is_subagents_own:  # Claude Code names the main agent's even for a subagent
        return path.parent / path.stem / "subagents" / f"agent-{subagent}.jsonl"
    return path


def _latest_answer(path: Path, call: bytes) -> _Answer | None:
    """None if the transcript cannot be read. The time is that of the last input before the answer's first part."""
    found = None
    answer_id = None
    has_call = False
    follows_answer = False  # the entry that was just read, which is later in the file, was part of an answer
    for entry in _entries_from_end(path):
        if entry.is_request:
            return _Answer(entry.at, has_call=False, is_request=True)
        if entry.is_answer:
            if answer_id not in (None, entry.answer_id):
                break
            answer_id = entry.answer_id
            has_call = has_call or call in entry.line
            follows_answer = True
        elif follows_answer:
            found = _Answer(entry.at, has_call)
            follows_answer = False
            if not answer_id:
                break
    return found


def _entries_from_end(path: Path) -> Iterator[_Entry]:
    if not path.is_file():
        return
    with (
        suppress(OSError, ValueError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        end = len(content)
        for _ in range(MOST_ENTRIES):
            start = content.rfind(b"\n", 0, end - 1) + 1
            if entry := _read_entry(content[start:end]):
                yield entry
            if not start:
                return
            end = start


def _read_entry(line: bytes) -> _Entry | None:
    """None for a line of any other kind, or one that is only half written."""
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        fields = json.loads(line)
        at = datetime.fromisoformat(fields["timestamp"]).timestamp()
        if fields["type"] == "assistant":
            return _Entry(True, str(fields["message"]["id"]), at, line)
        is_gemini_request = fields["type"] == "user" and "content" in fields  # Claude Code's has a `message`
        if is_gemini_request or fields["type"] == VSCODE_REQUEST:
            return _Entry(False, "", at, line, is_request=True)
        if fields["type"] in CLAUDE_INPUTS:
            return _Entry(False, "", at, line)
        if fields["type"] == "response_item":
            item = fields["payload"]
            if item["type"] in CODEX_CALLS:
                return _Entry(True, "", at, line)
            if item["type"].endswith("_output") or item.get("role") in ("user", "developer"):
                return _Entry(False, "", at, line)
    return None
