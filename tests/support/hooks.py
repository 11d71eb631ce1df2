"""Running `talk hook` as a host does."""

import json
import os
import signal
import time

from talk.agents import store
from talk.agents.record import SessionRecord, State, Turn
from talk.service.reach import service_status
from tests.support.commands import eventually, run

CLAUDE = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "abc", "VAD_MIN_SILENCE_MS": "1500"}
TOOL = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
READ = {"tool_name": "Bash", "tool_input": {"command": "git status"}}


def event(name, **fields):
    return json.dumps({"session_id": "abc", "hook_event_name": name, **fields})


def hook(name, host="claude", **fields):
    result = run("hook", host, stdin=event(name, **fields))
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["hookSpecificOutput"] if result.stdout else None


def keep(*texts, state=State.WORKING, end_reason=None):
    if service := service_status():  # which may still be writing the mailbox for the last hook
        os.kill(service.pid, signal.SIGKILL)
        eventually(lambda: not service_status())
    turns = tuple(Turn(time.time(), text) for text in texts)
    store.save(SessionRecord("iris", "abc", state, end_reason=end_reason, active_at=time.time(), turns=turns))


def answered(room, stdin, answer, **variables):
    """Runs a hook, and answers it once it has spoken."""
    sound, began = room.voice(answer), room.now
    process = room.start("hook", "claude", **CLAUDE, **variables)
    process.stdin.write(stdin)
    process.stdin.close()
    process.stdin = None
    room.await_reply(began, quiet=0.8)
    room.say(sound)
    process.wait(60)
    return json.loads(process.stdout.read() or "null")
