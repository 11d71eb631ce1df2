"""`talk hook`, and the commands that the skill teaches."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from talk.agents.identity import identified
from talk.bus import reader, writer
from talk.hosts.detection import find_caller
from talk.hosts.hooks.repeated_reply import is_same_reply
from talk.settings import Settings
from talk.text.addressing import without_address
from talk.text.control_words import halts, has_stop
from talk.text.words import words
from tests.support.commands import assert_fails, eventually, run
from tests.support.engines import configured
from tests.support.hooks import CLAUDE, READ, TOOL, answered, event, hook, keep

SKILL = (Path(__file__).parents[2] / "skills/talk/SKILL.md").read_text("utf-8")
QUESTION = "What is the capital of France?"


def test_outside_a_session_a_hook_does_nothing(service):
    keep("Stop!")
    for name in ("PreToolUse", "PostToolUse", "PermissionRequest", "Stop"):
        assert hook(name, session_id="another", last_assistant_message="Done.", **TOOL) is None
    assert not service()
    assert run("hook", "claude", stdin="rubbish").returncode == 1


def test_words_are_handed_over_once_and_a_stop_blocks_the_call(service):
    keep("Also fix the typo.")
    assert hook("PreToolUse", tool_name="Bash", tool_input={"command": "talk speak --stay 'Hi'"}) is None
    assert hook("PreToolUse", "codex", **READ) is None
    assert hook("PostToolUse", agent_id="helper", **TOOL) is None
    assert "Also fix the typo." in hook("PreToolUse", **READ)["additionalContext"]
    assert hook("PostToolUse", **TOOL) is None
    keep("Hmm. Wait, not that branch.")
    assert hook("PostToolUse", **TOOL) is None
    blocked = hook("PreToolUse", "codex", **READ)
    assert (blocked["permissionDecision"], "not that branch" in blocked["permissionDecisionReason"]) == ("deny", True)


def test_a_turn_that_the_host_would_cut_short_is_left_for_listen(room):
    dictation = "Wait." + " And then some more." * 500
    keep(dictation)
    for name in ("PreToolUse", "Stop"):
        told = room.run("hook", "claude", stdin=event(name, **TOOL)).stdout
        assert ("talk listen" in told, len(told) < 1000, "deny" in told) == (True, True, name == "PreToolUse")
    assert room.run("listen", "--agent", "iris", "--wait", "5").stdout == f"{dictation}\n"


def test_a_permission_prompt_can_be_refused_and_approved_only_by_the_phrase(room):
    keep()
    prompt, phrase = event("PermissionRequest", **TOOL), "The weather was lovely yesterday."
    assert answered(room, prompt, phrase) is None
    allowed = answered(room, prompt, phrase, TALK_APPROVAL_PHRASE=phrase)
    assert allowed["hookSpecificOutput"]["decision"] == {"behavior": "allow"}
    refused = answered(room, prompt, "Wait, I meant the other branch.")["hookSpecificOutput"]["decision"]
    assert (refused["behavior"], refused["message"].count("weather"), "branch" in refused["message"]) == (
        "deny",
        1,
        True,
    )
    assert_fails(run("hook", stdin=prompt, TALK_APPROVAL_PHRASE="yes"), "by chance")


def test_the_final_reply_is_read_once_and_the_session_goes_on(room, tmp_path):
    final = event("Stop", last_assistant_message="All **twelve** tests pass now.")
    assert room.run("hook", stdin=final, TALK_READ_ALOUD="1", **CLAUDE).stdout == ""
    room.await_reply(0, quiet=0.6)
    before = room.now
    room.run("hook", stdin=final, TALK_READ_ALOUD="1", **CLAUDE)
    assert (len(room.sounding(before)), room.microphone_open()) == (0, False)
    assert "still waiting" in room.run("listen", "--wait", "0.1", **CLAUDE).stderr
    blocked = answered(room, event("Stop", last_assistant_message="I have committed it."), QUESTION)
    assert "France" in blocked["hookSpecificOutput"]["additionalContext"]
    run("stop")
    assert room.run("hook", stdin=final, **CLAUDE).stdout == ""


def test_every_command_in_the_skill(room, tmp_path):
    front = yaml.safe_load(SKILL.split("---")[1])
    assert (set(front), front["name"], "voice" in front["description"][:57]) == ({"name", "description"}, "talk", True)
    commands = [*re.findall(r"^ *(talk [^#\n]+)", SKILL, re.M), *re.findall(r"`(talk [^`]+)`", SKILL)]
    assert len(commands) >= 10
    question, bus = room.voice(QUESTION), tmp_path / "bus"
    for command in dict.fromkeys(each.strip() for each in commands):
        shell = subprocess.check_output(["sh", "-c", f'talk() {{ printf "%s\\n" "$@"; }}; {command}'], text=True)
        arguments = shell.splitlines()
        assert arguments == shlex.split(command)[1:]
        writer.post(bus, "iris", QUESTION)
        began, process = room.now, room.start(*arguments, **CLAUDE)
        if "--stay" in arguments:
            room.until(lambda began=began, least=5 + 55 * ("speak" in arguments): len(room.sounding(began)) > least)
            room.last_sound(began, quiet=0.8)
            room.say(question)
        out, err = process.communicate(timeout=60)
        assert (process.returncode, "error" in err) == (0, False), command
        assert ("France" in out) == (not {"--no-listen", "stop", "mute", "post", "config"} & set(arguments)), command
        if arguments == ["mute"]:
            run("unmute")
    assert any("$HOME" in message.text for message in reader.tail(bus, 99))
    eventually(lambda: not room.microphone_open())


def test_an_unnamed_agent_is_told_apart_by_its_conversation():
    settings = configured(Settings(), agent_voices="Codex=en_GB-cori-high|iris=en_US-john-medium")
    one, other, bare = (identified(settings, find_caller(env)) for env in ({"CODEX_THREAD_ID": "1"}, CLAUDE, {}))
    assert (one.agent[:6], one.voice, one.wait_s) == ("codex-", "en_GB-cori-high", 100)
    assert other.agent != identified(settings, find_caller(CLAUDE | {"CLAUDE_CODE_SESSION_ID": "d"})).agent
    assert (bare.agent, bare.voice, bare.wait_s) == ("agent", "", 0)


@pytest.mark.parametrize(
    ("text", "name", "rest"),
    [
        ("Iris, run the tests.", "iris", "run the tests."),
        ("Hey Clawed run the tests.", "claude", "run the tests."),
        ("What do you think, Open Code?", "opencode", "What do you think"),
        ("Codecs, is it done?", "codex", "is it done?"),
        ("Is it done, Kodix?", "codex", "Is it done"),
        ("Erase, then rebuild.", "iris", None),
        ("Iris said that it works.", "iris", None),
        ("Ask Iris about it.", "iris", None),
    ],
)
def test_addressing(text, name, rest):
    assert without_address(text, name) == rest


@given(st.text(max_size=40), st.text(max_size=8))
def test_addressing_only_ever_removes_words(text, name):
    rest = without_address(text, name)
    assert rest is None or (rest in text and len(words(rest)) < len(words(text)))


def test_the_hooks_judgements():
    assert all(map(halts, ["Stop!", "Oh, hold on.", "Good. But don't push it.", "Claude wait"]))
    assert not any(map(halts, ["Make the worker stop.", "No problem, go on.", "Then wait for the tests."]))
    assert all(map(has_stop, ["Stop!", "No no cancel that.", "Oh no please wait.", "No don't do that stop"]))
    assert not any(map(has_stop, ["No.", "Make the worker stop.", "Don't stop the server."]))
    assert is_same_reply("**Done.** All the tests pass.", "Done, all the tests pass!")
    assert not is_same_reply("The build failed.", "Done, all the tests pass!")


def test_a_hook_opens_the_microphone_again_after_staying_has_lapsed(room):
    stop = room.voice("Stop, do not push that.")
    room.run("listen", "--stay", "--wait", "0.5", TALK_STAY_TIMEOUT_S="1", **CLAUDE)
    room.until(lambda: not room.microphone_open())
    room.wait(0.5)
    closed = room.now
    assert room.run("hook", "claude", stdin=event("PreToolUse", tool_use_id="1", **TOOL), **CLAUDE).stdout == ""
    room.last_sound(room.sound(closed), quiet=1.5)  # the cue, and then longer than it may stay without a tool call
    room.say(stop)
    told = room.run("hook", "claude", stdin=event("PreToolUse", tool_use_id="2", **TOOL), **CLAUDE).stdout
    assert json.loads(told)["hookSpecificOutput"]["permissionDecision"] == "deny"
