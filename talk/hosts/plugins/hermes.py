"""Written by `talk install --hooks`, and removed by `talk uninstall`. It runs in Hermes's own Python.

It passes each tool call to `talk hook`, which decides whether the call must wait for the user to finish speaking.
"""

import json
import subprocess
import time
from typing import Any

TALK = "talk"
HOOK_TIMEOUT_S = 120

_asked_at: dict[str, float] = {}  # by session: the model has read all that it was told until then
_roots: dict[str, str] = {}  # for each subagent's session, the one that the user talks to


def register(context: Any) -> None:
    context.register_hook("pre_api_request", _note_request)
    context.register_hook("subagent_start", _note_subagent)
    context.register_hook("pre_tool_call", _before_call)
    context.register_hook("transform_tool_result", _after_call)


def _note_request(session_id: str, **_: Any) -> None:
    _asked_at[session_id] = time.time()


def _note_subagent(parent_session_id: str, child_session_id: str, **_: Any) -> None:
    _roots[child_session_id] = _roots.get(parent_session_id, parent_session_id)


def _before_call(**call: Any) -> dict[str, str] | None:
    denial = _run_hook("PreToolUse", call).get("permissionDecisionReason")
    return {"action": "block", "message": denial} if denial else None


def _after_call(result: object, **call: Any) -> str | None:
    if not isinstance(result, str):  # an image, to which no words can be added
        return None
    words = _run_hook("PostToolUse", call).get("additionalContext")
    return f"{result}\n\n{words}" if words else None


def _run_hook(name: str, call: dict[str, Any]) -> Any:
    """Reports the call in the form of Claude Code's hook events. If this raises, Hermes logs it and runs the call."""
    session = call["session_id"]
    event = {
        "hook_event_name": name,
        "session_id": _roots.get(session, session),
        "agent_id": session if session in _roots else None,
        "asked_at": _asked_at.get(session),
        "tool_use_id": call["tool_call_id"],
        "tool_name": call["tool_name"],
        "tool_input": call["args"],
    }
    given = json.dumps(event, default=str).encode()
    done = subprocess.run([TALK, "hook", "hermes"], input=given, capture_output=True, timeout=HOOK_TIMEOUT_S)
    return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {}
