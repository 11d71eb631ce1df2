"""The hosts' hooks. Outside a voice session or the read-aloud mode they do nothing, and quickly."""

import time
from typing import Any

from talk.agents import store
from talk.agents.record import STOP_PHRASE, SessionRecord, State
from talk.errors import TalkError
from talk.hosts.hooks.dialects import dialect_of, tool_input


def serve(host: str, event: dict[str, Any]) -> None:
    event = dialect_of(host).read_event(event)
    name = event.get("hook_event_name")
    conversation = str(event.get("session_id") or "")
    if name == "PreToolUse":
        _announce_to_talk(host, conversation, event)
    began = time.time()  # before the session is read, so that no `talk stop` falls between the two
    record = _session_of(conversation)
    if name in ("Stop", "PermissionRequest"):
        _speak_and_listen(host, event, record, began)
    elif name in ("PreToolUse", "PostToolUse") and record and record.state is not State.IDLE:
        from talk.hosts.hooks.tool_call import ToolCallHook

        ToolCallHook(host, event, record).run()


def _announce_to_talk(host: str, conversation: str, event: dict[str, Any]) -> None:
    """Before a call of talk itself, by its command or over MCP, tells it that this conversation has hooks."""
    tool_name = str(event.get("tool_name"))
    given = tool_input(event)
    command = str(given.get("command"))
    may_run_command = "talk" in command and ("listen" in command or "speak" in command)
    if not (may_run_command or "talk" in tool_name):  # as nearly always, which saves the imports
        return
    from talk.agents.identity import Caller
    from talk.hosts.hooks.mcp_calls import note_call, own_tool
    from talk.hosts.hooks.presence import note_hooks

    note_hooks(conversation)
    if conversation and (tool := own_tool(tool_name)):
        note_call(Caller(host, conversation), tool, given, str(event.get("tool_use_id") or ""))


def _speak_and_listen(host: str, event: dict[str, Any], record: SessionRecord | None, began: float) -> None:
    from copy import replace

    from talk.settings.load import load_settings

    in_session = record is not None and _is_in_session(record)
    try:
        settings = load_settings({})
    except TalkError:
        if in_session:
            raise
        return
    if not (in_session or settings.read_aloud):
        return
    from talk.hosts.hooks.speaking import SpeakingHook

    settings = replace(settings, stay=False, push_to_talk=False)
    if record:
        settings = replace(settings, agent=record.agent, stay=record.stays)
    SpeakingHook(host, event, settings, record, began, listens=in_session and settings.uses_mic).run()


def _session_of(conversation: str) -> SessionRecord | None:
    """Returns the session of the agent in this conversation, as it stands now."""
    records = [record for record in store.load_all() if conversation in record.conversation.split()]
    if not records:
        return None
    from talk.agents.events import CatchUp, Stopped
    from talk.agents.session import AgentSession
    from talk.session.controls import last_stop

    session = AgentSession(max(records, key=lambda record: record.active_at))
    session.handle(CatchUp(Stopped(*last_stop())), time.time())
    return session.record


def _is_in_session(record: SessionRecord) -> bool:
    """The reply to the user's parting words is still read aloud, but none after `talk stop`."""
    if record.state is State.LAST_REPLY:
        return record.end_reason == STOP_PHRASE
    return record.state is not State.IDLE
