"""How each host words a tool call's hook. The rest of talk knows only Claude Code's wording, as the plug-ins do."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

_TALK_COMMAND = re.compile(r"\btalk(?:-voice|\.exe)?\s")


def tool_input(event: Json) -> Json:
    """Returns the arguments of the event's tool call, or none if they are not a mapping."""
    given = event.get("tool_input")
    return given if isinstance(given, dict) else {}


def specific_output(event_name: str, **fields: object) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event_name, **fields}}


def _claude_denial(reason: str) -> Json:
    return specific_output("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)


def _claude_context(event_name: str, text: str) -> Json:
    return specific_output(event_name, additionalContext=text)


def _claude_event(event: Json) -> Json:
    """VS Code runs Claude Code's hooks too, but would drop what the one at the end of a turn hands over."""
    is_vscode_stop = event.get("hook_event_name") == "Stop" and "timestamp" in event
    return {} if is_vscode_stop and "last_assistant_message" not in event else event


def _renamed(event: Json, names: Mapping[str, str]) -> Json:
    return event | {"hook_event_name": names.get(str(event.get("hook_event_name")))}


def _announce(hook_host: str, event: Json) -> None:
    """Lets a `talk` command that is about to run find its conversation."""
    line = str(tool_input(event).get("command"))
    if event.get("hook_event_name") == "PreToolUse" and _TALK_COMMAND.search(line):
        from talk.hosts.hooks.announced import announce_command

        announce_command(hook_host, line, str(event.get("session_id") or ""))


def _gemini_event(event: Json) -> Json:
    event = _renamed(event, {"BeforeTool": "PreToolUse", "AfterTool": "PostToolUse"})
    _announce("gemini", event)
    return event | _gemini_subagent(event)


def _gemini_subagent(event: Json) -> Json:
    """No event names a subagent. While one works, its own transcript is newer than the main agent's."""
    if event.get("tool_name") == "invoke_agent":  # the main agent's call, within which the subagent has worked
        return {}
    with suppress(OSError, ValueError):
        main = Path(str(event.get("transcript_path")))
        of_subagents = (main.parent / str(event.get("session_id"))).glob("*.jsonl")
        newest = max([main, *of_subagents], key=lambda path: path.stat().st_mtime_ns)
        if newest != main:
            return {"agent_id": newest.stem, "transcript_path": str(newest)}
    return {}


def _gemini_denial(reason: str) -> Json:
    return {"decision": "deny", "reason": reason}


def _gemini_context(_event_name: str, text: str) -> Json:
    return _claude_context("AfterTool", text)


def _cursor_event(event: Json) -> Json:
    renamed = _renamed(event, {"preToolUse": "PreToolUse", "postToolUse": "PostToolUse"})
    if server := event.get("mcp_server_name"):  # the tool's own name is only `MCP:listen`
        renamed["tool_name"] = f"mcp__{server}__{str(event.get('tool_name')).removeprefix('MCP:')}"
    return renamed | {"session_id": event.get("conversation_id")}


def _cursor_denial(reason: str) -> Json:
    """Which of the two messages reaches the model depends on the tool."""
    return {"permission": "deny", "user_message": reason, "agent_message": reason}


def _cursor_context(_event_name: str, text: str) -> Json:
    return {"additional_context": text}


def _copilot_event(event: Json) -> Json:
    """Copilot CLI and VS Code run the same hook. Only VS Code names a transcript for a tool call."""
    if "transcript_path" in event:
        _announce("copilot", event)
        return event
    event = event | {"session_id": _copilot_conversation(event)}
    with suppress(ValueError):  # the calls of one answer all bear the time at which it was complete
        event["asked_at"] = datetime.fromisoformat(str(event.get("timestamp"))).timestamp()
    return event


def _copilot_conversation(event: Json) -> str:
    """A subagent has a session of its own, and names only its parent, which may be a subagent too."""
    session = str(event.get("session_id") or "")
    parent = event.get("parent_agent_id")
    if not parent:
        return session
    from talk.hosts.hooks.notes import leave_note, read_note

    conversation = read_note(["subagent", str(parent)]) or str(parent)
    leave_note(["subagent", session], conversation)
    return conversation


def _copilot_denial(reason: str) -> Json:
    """Copilot CLI reads the fields at the top, and VS Code those inside. It is the same with context."""
    return {"permissionDecision": "deny", "permissionDecisionReason": reason} | _claude_denial(reason)


def _copilot_context(event_name: str, text: str) -> Json:
    return {"additionalContext": text} | _claude_context(event_name, text)


class Dialect(NamedTuple):
    """The defaults are Claude Code's wording."""

    read_event: Callable[[Json], Json] = dict
    denial: Callable[[str], Json] = _claude_denial
    context: Callable[[str, str], Json] = _claude_context
    context_events: tuple[str, ...] = ("PostToolUse",)  # those at which the host passes context on to the model


_DIALECTS = {
    "claude": Dialect(_claude_event, context_events=("PreToolUse", "PostToolUse")),
    "openclaw": Dialect(context_events=()),
    "gemini": Dialect(_gemini_event, _gemini_denial, _gemini_context),
    "cursor": Dialect(_cursor_event, _cursor_denial, _cursor_context),
    "copilot": Dialect(_copilot_event, _copilot_denial, _copilot_context),
}


def dialect_of(host: str) -> Dialect:
    return _DIALECTS.get(host, Dialect())
