"""The real hosts, with a scripted model, talking with a user in the virtual room. Start them with run.sh."""

import json
import os
import re
import shutil
import socket
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from talk.agents import store
from talk.agents.record import SessionRecord, State, Turn
from talk.hosts.hooks.answers import MOST_BYTES
from tests.support.real_hosts import (
    Claude,
    CodeModeCodex,
    Codex,
    Copilot,
    Gemini,
    Hermes,
    OpenClaw,
    OpenCode,
    OpenCode2,
    SandboxedClaude,
)

pytestmark = pytest.mark.skipif(not os.environ.get("TALK_TEST_HOSTS"), reason="opt in with tests/hosts/run.sh")

PASSED_ON = ("TALK_MODELS_DIR", "TALK_SMART_TURN", "TALK_SEED")
FIRST, BUSY, THIRD = "Please run the tests.", "Then change the name of the project.", "What time is the meeting?"
FAREWELL = "Please stop talking now."
OTHERS = (OpenCode, OpenCode2, OpenClaw, Hermes, Gemini, Copilot)  # which have hooks for tool calls alone
SETTLE_S = 5  # for a turn to end and be recognized, on a busy machine too


def on(*kinds):
    return pytest.mark.parametrize("agent", kinds, indirect=True)


@pytest.fixture
def agent(request, room):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the hosts must not reach a network: use run.sh"
    program = request.param.program or request.param.name
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # pytest's own is too long for a socket
        variables = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        agent = request.param(Path(folder), variables | room.env)
        yield agent
        agent.close()


def times(said, text):
    """How often the text has those words, whatever the recognizer's punctuation."""
    words = (" ".join(re.findall(r"\w+", each.lower())) for each in (text, said))
    return next(words).count(next(words))


def listen(agent, room, said, after_s=2):
    voice = room.voice(said)
    agent.converse("listen")
    room.until(lambda: room.microphone_open() or not agent.model.requests.empty(), timeout=120)
    assert room.microphone_open(), agent.result()
    room.wait(after_s)
    room.say(voice)
    return agent.result()


def answer_after_speech(room, said, since):
    """Waits for talk to have spoken, which a cue alone is too short to pass for."""
    voice = room.voice(said)
    room.until(lambda: len(room.sounding(since)) > 80)
    room.last_sound(since, quiet=1.5)
    room.say(voice)


def speak(agent, room, reply, said):
    since = room.now
    agent.converse("speak", reply)
    answer_after_speech(room, said, since)
    return agent.result()


@contextmanager
def busy(agent, room):
    """The agent is inside a command of its own, which reads a pipe, for as long as the block lasts."""
    pipe = agent.project / "slow"
    os.mkfifo(pipe)
    agent.run("cat slow")
    with os.fdopen(os.open(pipe, os.O_RDWR), "w") as writer:
        room.wait(3)
        yield
        room.wait(SETTLE_S)
        writer.write("all 12 passed\n")


def end(agent, room):
    last = speak(agent, room, "The meeting is at three in the afternoon.", FAREWELL)
    assert "[talk] ended" in last
    agent.finish("Goodbye.")
    room.until(lambda: not room.microphone_open())


@on(Claude, SandboxedClaude, Codex, *OTHERS)
def test_a_conversation(agent, room):
    assert re.search(r"- talk: |<name>talk</name>", agent.start("--allow").text)
    agent.answer(agent.skill())
    skill = agent.result()
    assert "talk listen --stay" in skill and "talk speak --stay" in skill

    assert times(FIRST, listen(agent, room, FIRST)) == 1
    with busy(agent, room):
        room.say(room.voice(BUSY))
    assert "all 12 passed" in agent.result()
    since = room.now
    agent.run("talk speak --stay 'All twelve tests pass; $HOME is untouched.'")
    assert times(BUSY, agent.result()) == 1
    room.last_sound(since, quiet=1.5)
    third = speak(agent, room, "It’s done. I ran rm -rf on the old pages. Anything else?", THIRD)
    assert (times(THIRD, third), times(BUSY, third)) == (1, 0)
    end(agent, room)


@on(Codex)
def test_a_wait_outlasts_the_longest_yield_of_the_shell_tool(agent, room):
    agent.start("--allow")
    polled = listen(agent, room, FIRST, after_s=32)
    assert "Process running" in polled and times(FIRST, polled) == 1


@on(Claude, SandboxedClaude, Codex, OpenCode, OpenCode2, Gemini)
def test_the_rules_do_not_reach_other_commands(agent):
    agent.start("--allow")
    agent.run("talk install --host hermes")
    if type(agent) is OpenCode:  # with nobody to ask, it gives up
        agent.process.wait(120)
        assert "auto-rejecting" in agent.log.read_text()
    else:
        assert re.search("requires approval|read-only|rejected|denied by policy", agent.result(), re.IGNORECASE)
    assert not (agent.home / ".hermes").exists()


@on(Claude, SandboxedClaude, Codex)
def test_the_rules_reach_the_harmless_settings_alone(agent):
    for name in ("own.onnx", "own.onnx.json"):
        (agent.project / name).touch()
    agent.start("--allow")
    refused = ("set stt_url x", "set languages es", "set voice own.onnx", "--custom set voice own.onnx", "unset voice")
    for arguments in ("set voice en_GB-cori-high", *refused, "set speed 2 && talk config set stt_url x"):
        agent.run(f"talk config {arguments}")
        agent.result()
    assert (agent.home / ".config/talk/settings.yaml").read_text() == "voice: en_GB-cori-high\n"


@on(Codex, SandboxedClaude)
def test_in_a_sandbox_without_the_rules_listen_gives_the_recipe(agent):
    agent.start()
    agent.run("talk listen --stay")
    assert re.search(r"\[talk\] error: .*talk install --allow", agent.result())


@on(Claude, Codex)
def test_hooks_and_commands_see_one_conversation_id(agent):
    spy = {"hooks": [{"type": "command", "command": "cat > seen.json"}]}
    allowed = {"permissions": {"allow": ["Bash(printenv *)"]}}
    agent.put(".claude/settings.json", {"hooks": {"PreToolUse": [spy]}} | allowed)
    agent.put(".codex/hooks.json", {"hooks": {"PreToolUse": [spy]}})
    agent.start("--hooks")
    agent.run(f"printenv {agent.session_variable}")
    printed = agent.result()
    assert json.loads((agent.project / "seen.json").read_bytes())["session_id"] in printed.splitlines()
    agent.finish("Outside a voice session, talk's hooks let me go.")


@on(Claude, Codex, *OTHERS)
def test_hooks_hand_over_speech_and_a_spoken_stop_blocks_a_call(agent, room):
    (agent.project / "notes").write_text("the notes were read")
    agent.start("--allow", "--hooks")
    listen(agent, room, FIRST)
    with busy(agent, room):
        room.say(room.voice(BUSY))
    heard = agent.result()
    if agent.name == "openclaw":  # its plug-ins cannot add to a result
        agent.run("talk listen --stay")
        heard += agent.result()
    assert times(BUSY, heard) == 1

    room.say(room.voice("Wait, stop."))
    room.wait(SETTLE_S)
    agent.run("cat notes")
    blocked = agent.result()
    assert times("wait stop", blocked) and "the notes were read" not in blocked
    agent.run("cat notes")
    assert "the notes were read" in agent.result()
    end(agent, room)


@on(*OTHERS)
@pytest.mark.parametrize("way", ["skill", "mcp"])
def test_half_a_thought_and_a_stop_each_block_a_call(agent, room, way):
    rest, stop = room.voice(BUSY), room.voice("Wait, stop.")
    agent.talk("config", "set", "hold_s", "10")  # so that a slow machine cannot pass for a hook that holds
    agent.allow_changes()
    if way == "mcp":
        agent.use_mcp()
    agent.start("--allow", "--hooks")
    assert times("please run", listen(agent, room, FIRST))  # over MCP, some hosts show the result's fields too
    agent.run("touch a")
    room.wait(4)
    room.say(rest)
    denied = agent.result()
    assert ("not run" in denied, times(BUSY, denied), (agent.project / "a").exists()) == (True, 1, False)
    agent.run("touch b")
    agent.result()
    assert (agent.project / "b").exists()

    room.say(stop)
    room.wait(SETTLE_S)
    agent.run("touch c")
    assert (times("wait stop", agent.result()), (agent.project / "c").exists()) == (1, False)
    assert times(THIRD, speak(agent, room, "I have stopped. What shall I do instead?", THIRD))
    end(agent, room)


@on(Codex)
def test_the_longest_turn_that_a_hook_hands_over_is_not_cut(agent, monkeypatch):
    monkeypatch.setenv("TALK_RUNTIME_DIR", agent.env["TALK_RUNTIME_DIR"])
    agent.start("--allow", "--hooks")
    agent.run(f"printenv {agent.session_variable}")
    conversation = agent.result().split()[-1]
    dictation = "测" * (MOST_BYTES // 3)
    turns = (Turn(time.time(), dictation),)
    store.save(SessionRecord("iris", conversation, State.WORKING, active_at=time.time(), turns=turns))
    agent.run("ls")
    assert dictation in agent.result()


@on(Claude, Codex, CodeModeCodex, *OTHERS)
def test_the_rest_of_a_thought_denies_a_streamed_batch_and_the_next_answer_runs(agent, room):
    rest = room.voice(BUSY)
    agent.allow_changes()
    agent.start("--allow", "--hooks")
    listen(agent, room, FIRST)
    agent.answer([agent.edit("a"), agent.shell("touch b"), 12.0, agent.shell("touch c")])
    room.say(rest)
    assert times(BUSY, agent.result())
    assert not list(agent.project.glob("[abc]"))
    agent.answer([agent.edit("a"), agent.shell("touch b")])
    assert "not run" not in agent.result()
    assert len(list(agent.project.glob("[abc]"))) == 2


@on(Hermes)
def test_a_subagent_in_the_background_is_sent_back_too(agent, room):
    agent.start("--allow", "--hooks")
    listen(agent, room, FIRST)
    agent.answer(agent.subagent())
    for _ in range(2):  # the agent's request and the subagent's, in either order
        agent.request()
    room.say(room.voice("Wait, stop."))
    room.wait(SETTLE_S)
    for name in "ab":
        agent.run(f"touch {name}")
    results = [agent.result() for _ in range(2)]
    assert sorted(("not run" in result, "Return now" in result) for result in results) == [(True, False), (True, True)]
    assert not list(agent.project.glob("[ab]"))


@on(Claude, OpenCode, OpenCode2, Gemini, Copilot)
def test_a_subagent_is_sent_back_and_the_agent_gets_the_words(agent, room):
    agent.allow_changes()
    agent.start("--allow", "--hooks")
    listen(agent, room, FIRST)
    agent.answer(agent.subagent())
    agent.request()
    room.say(room.voice(BUSY))
    agent.answer([agent.shell("touch a"), 4.0, agent.shell("touch b")])
    assert agent.result().count("Return now") == 2
    agent.run("touch c")
    agent.result()
    assert [path.name for path in agent.project.glob("[abc]")] == ["c"]
    agent.answer(agent.hand_back("I was told to return."))
    assert times(BUSY, agent.result()) == 1


@on(Claude, Codex)
def test_the_stop_hook_reads_the_reply_and_keeps_the_conversation(agent, room):
    agent.start("--allow", "--hooks")
    listen(agent, room, FIRST)
    since = room.now
    agent.answer("All twelve tests pass, and the build is green.")
    answer_after_speech(room, THIRD, since)
    assert times(THIRD, agent.result())  # Claude Code shows a Stop hook's reason twice
    since = room.now
    agent.answer("The meeting is at three in the afternoon.")
    answer_after_speech(room, FAREWELL, since)
    assert agent.process.wait(60) == 0


@on(Claude, Codex)
def test_a_command_and_an_edit_are_approved_by_the_phrase(agent, room):
    phrase = "The weather was lovely yesterday."
    agent.talk("config", "set", "approval_phrase", phrase)
    agent.start("--allow", "--hooks")
    speak(agent, room, "Hello there. What would you like me to do today?", FIRST)
    for call, made in ((agent.needing_approval("echo 'a b' | tee ./made"), "made"), (agent.edit("a.txt"), "a.txt")):
        since = room.now
        agent.answer(call)
        answer_after_speech(room, phrase, since)
        assert "weather" not in agent.result()
        assert (agent.project / made).exists()
    end(agent, room)


@on(Claude, Codex)
def test_a_permission_prompt_is_read_aloud_and_refused_by_voice(agent, room):
    agent.start("--allow", "--hooks")
    speak(agent, room, "Hello there. What would you like me to do today?", FIRST)
    since = room.now
    agent.answer(agent.needing_approval())
    answer_after_speech(room, "No, leave that file alone.", since)
    assert times("leave that file alone", agent.result())
    assert not (agent.project / "made").exists()
    end(agent, room)
