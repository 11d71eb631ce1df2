"""The hooks of Claude Code and Codex. Outside a voice session or the read-aloud mode they do nothing, and quickly."""

import time
from typing import Any

from talk.agents import store
from talk.agents.record import STOP_PHRASE, SessionRecord, State
from talk.errors import TalkError


def serve(host: str, event: dict[str, Any]) -> None:
    name = event.get("hook_event_name")
    record = _session_of(str(event.get("session_id") or ""))
    in_session = record is not None and _is_in_session(record)
    if not in_session and name not in ("Stop", "PermissionRequest"):
        return
    from copy import replace

    from talk.settings.load import load_settings

    # A spoken "stop" must block a call whatever the settings. The other hooks speak and listen, and so need them.
    passes_over_faults = name in ("PreToolUse", "PostToolUse")
    try:
        settings = load_settings({}, faults=[] if passes_over_faults else None)
    except TalkError:
        if in_session:
            raise
        return
    if not (in_session or settings.read_aloud):
        return
    from talk.hosts.hooks.handlers import Hook

    settings = replace(settings, stay=False, push_to_talk=False)
    if record:
        settings = replace(settings, agent=record.agent, stay=record.stays)
    Hook(host, event, settings, record, listens=in_session and settings.uses_mic).run()


def _session_of(conversation: str) -> SessionRecord | None:
    """That of the agent in this conversation, as it stands now."""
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
