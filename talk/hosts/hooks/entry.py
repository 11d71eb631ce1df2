"""The hooks of Claude Code and Codex. Outside a voice session or the read-aloud mode they do nothing, and quickly."""

import time
from typing import Any

from talk.agents import store as mailbox
from talk.errors import TalkError


def serve(host: str, event: dict[str, Any]) -> None:
    conversation, name = str(event.get("session_id") or ""), event.get("hook_event_name")
    boxes = [box for box in mailbox.everyone() if conversation in box.conversation.split()]
    box = max(boxes, key=lambda box: box.active_at, default=None)
    if box:
        box.age(time.time())
    in_session = bool(box and (box.in_session or box.ended == "stop phrase"))
    if not in_session and name not in ("Stop", "PermissionRequest"):
        return
    from dataclasses import replace

    from talk.settings import load_settings

    # A spoken "stop" must block a call whatever the settings. The other hooks speak and listen, and so need them.
    passes_over_faults = name in ("PreToolUse", "PostToolUse")
    try:
        settings = load_settings({}, faults=[] if passes_over_faults else None)
    except TalkError:
        if in_session:
            raise
        return
    if in_session or settings.read_aloud:
        from talk.hosts.hooks.handlers import Hook

        settings = replace(settings, agent=box.agent if box else settings.agent, stay=False, push_to_talk=False)
        Hook(host, event, settings, box, in_session and settings.uses_mic).run()
