"""Holding and denying tool calls, through the commands."""

import json
import os
import signal
from threading import Thread

import pytest

from talk.agents import snapshot
from talk.hosts.hooks.tool_call import LONGEST_HOLD_S
from talk.hosts.install.hook_entries import HOOK_TIMEOUT_S
from talk.service.exchange import ATTEMPTS
from talk.service.reach import ANSWER_S
from tests.support.commands import eventually, run
from tests.support.hooks import READ, TOOL, event, hook, keep
from tests.support.transcripts import Transcript

HOST = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "abc"}
FIRST = "Please delete the old table."
REST = "I mean the one in the test database."
LONG_HOLD = {"TALK_HOLD_S": "6"}  # where a busy machine could stretch the user's pause past the usual hold


def is_denied(told):
    return bool(told) and told.get("permissionDecision") == "deny"


def start_listening(room, *flags, **variables):
    """As a host with the hooks does it."""
    assert hook("PreToolUse", tool_name="Bash", tool_input={"command": "talk listen"}) is None
    began = room.now
    process = room.start("listen", *flags, **HOST, **variables)
    room.last_sound(room.sound(began), quiet=1.5)
    return process


def start_call(room, **fields):
    process = room.start("hook", "claude")
    process.stdin.write(event("PreToolUse", **TOOL, **fields))
    process.stdin.close()
    process.stdin = None
    return process


def told_by(process):
    return json.loads(process.communicate(timeout=60)[0])["hookSpecificOutput"]


def test_the_second_half_of_an_instruction_denies_the_call_for_the_first(room, tmp_path):
    first, rest = room.voice(FIRST), room.voice(REST)
    transcript = Transcript(tmp_path / "t.jsonl")
    assert run("service", "start", **room.env).returncode == 0
    listen = start_listening(room)
    room.say(first)
    assert "table" in listen.communicate(timeout=60)[0]
    transcript.ask()
    call = start_call(room, **transcript.call())
    room.say(rest)
    told = told_by(call)
    assert is_denied(told)
    assert "test database" in told["permissionDecisionReason"]
    assert "[talk] continued" in told["permissionDecisionReason"]
    assert is_denied(hook("PreToolUse", **TOOL, **transcript.call()))
    transcript.ask()
    assert hook("PreToolUse", **TOOL, **transcript.call()) is None
    room.until(lambda: not room.microphone_open())


def test_speak_returns_the_rest_and_marks_it_apart_from_the_words(room):
    first, rest = room.voice(FIRST), room.voice(REST)
    assert run("service", "start", **room.env).returncode == 0
    listen = start_listening(room, **LONG_HOLD)
    room.say(first)
    listen.communicate(timeout=60)
    user = Thread(target=room.say, args=[rest])
    user.start()
    eventually(lambda: snapshot.load().activity == "hearing" or not user.is_alive())
    speak = room.start("speak", "--json", "I will delete it now.", **HOST, **LONG_HOLD)
    out, err = speak.communicate(timeout=60)
    user.join()
    assert (json.loads(out)["continues"], "test database" in json.loads(out)["text"]) == (True, True)
    assert "[talk] continued" in err


def test_without_the_service_listen_itself_waits_for_the_rest(room):
    first, rest = room.voice(FIRST), room.voice(REST)
    listen = start_listening(room, TALK_SERVICE="0", **LONG_HOLD)
    room.say(first)
    room.wait(2.2)
    room.say(rest)
    printed = listen.communicate(timeout=60)[0]
    assert ("old table" in printed, "test database" in printed) == (True, True)


def test_a_service_that_dies_under_a_held_call_denies_it(room, service, tmp_path):
    first = room.voice(FIRST)
    listen = start_listening(room, TALK_HOLD_S="15")
    room.say(first)
    listen.communicate(timeout=60)
    transcript = Transcript(tmp_path / "t.jsonl")
    transcript.ask()
    call = start_call(room, **transcript.call())
    eventually(lambda: "wants kept" in (tmp_path / "runtime_dir/talk/service.log").read_text())
    os.kill(service().pid, signal.SIGKILL)
    told = told_by(call)
    assert (is_denied(told), "the service died" in told["permissionDecisionReason"]) == (True, True)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_parting_words_deny_the_rest_of_their_batch_too(host, tmp_path):
    transcript = Transcript(tmp_path / "t.jsonl", host)
    transcript.ask()
    keep("Only in the test database.", state="ended", end_reason="talk stop")
    assert "[talk] ended" in hook("PreToolUse", host, **TOOL, **transcript.call())["permissionDecisionReason"]
    assert is_denied(hook("PreToolUse", host, **TOOL, **transcript.call()))
    transcript.ask()
    assert hook("PreToolUse", host, **TOOL, **transcript.call()) is None


def test_a_subagent_is_told_to_return_and_the_agent_gets_the_words():
    keep("Use the other branch.")
    assert "Return now" in hook("PreToolUse", agent_id="a", **TOOL)["permissionDecisionReason"]
    assert "other branch" in hook("PreToolUse", **READ)["additionalContext"]


def test_a_host_waits_longer_than_the_hook_can_take():
    assert LONGEST_HOLD_S + ANSWER_S * (ATTEMPTS + 1) < HOOK_TIMEOUT_S


def test_status_names_an_agent_that_runs_without_hooks(room):
    def rows():
        result = room.run("status", "--json", TALK_MODELS_DIR="none")  # so that it loads no model
        return {row["part"]: row["detail"] for row in json.loads(result.stdout)["parts"]}

    room.run("listen", "--wait", "0.1", "--agent", "iris", **HOST)
    assert "iris" in rows()["hooks"]
    hook("PreToolUse", **READ)
    assert "hooks" not in rows()
