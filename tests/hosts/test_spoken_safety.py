"""What a voice may block, approve and mute."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.commands import run
from tests.support.hooks import CLAUDE, READ, TOOL, answered, event, hook, keep
from tests.support.virtual_agents import story

PHRASE = "The weather was lovely yesterday."


def test_a_stop_blocks_the_call_before_the_end_phrase_has_closed_its_turn(room, tmp_path):
    (tmp_path / "settings.yaml").write_text("end_phrase: over")
    stop, over = room.voice("Stop, do not push that."), room.voice("Use the other branch. Over.")
    assert "still waiting" in room.run("listen", "--stay", "--wait", "2", **CLAUDE).stderr
    room.say(stop)
    told = json.loads(room.run("hook", "claude", stdin=event("PreToolUse", **TOOL)).stdout or "{}")
    assert told.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"
    room.say(over)
    turn = room.run("listen", "--stay", **CLAUDE).stdout
    assert ("push" in turn, "other branch" in turn) == (True, True)


@story
def test_a_refusal_counts_before_the_end_phrase_too(agents):
    prompt = agents.command("Run it?", wants="fresh", wait_s=4, end_phrase="over")
    yield from agents.wait(1.5)
    yield from agents.say("No, not that.")
    yield from agents.wait(4)
    assert prompt.outcome[:2] == ("waiting", "No, not that.")


@story
def test_an_open_turn_blocks_only_the_agent_that_it_is_for(agents):
    for agent in ("iris", "bob"):
        yield from agents.command(agent=agent, stay=True, wait_s=0.3, end_phrase="over")
    yield from agents.say("Iris, stop.")
    for agent, text in (("bob", ""), ("iris", "Iris, stop.")):
        assert (yield from agents.call(agent=agent)).text == text


def test_a_stop_in_any_language_blocks_the_call_whatever_the_settings(tmp_path):
    for said in ("Stopp!", "Arrête, pas celle-là.", "好。等一下。", "Bitte warte.", "Could you stop?", "Enough."):
        keep(said)
        assert hook("PreToolUse", **READ).get("permissionDecision") == "deny", said
    (tmp_path / "settings.yaml").write_text("sped: 1.2\nagent_voices: iris")
    keep("Stop.")
    assert hook("PreToolUse", **READ)["permissionDecision"] == "deny"


def test_every_word_that_silences_a_reply_blocks_a_call():
    from talk.text.control_words import CANCEL, OBJECT, SILENCE, halts
    from talk.turn.barge_in import opens_with_command

    for phrase in (*SILENCE, *CANCEL, *OBJECT):
        assert (opens_with_command(phrase), halts(f"Good. {phrase.capitalize()}!")) == (True, True), phrase


@pytest.mark.parametrize(
    "call", [("Bash", "rm -rf .."), ("mcp__prod__run", "git push")], ids=["a mark", "another tool"]
)
def test_the_phrase_does_not_approve_what_was_not_read_out_exactly(call, room):
    keep()
    prompt = event("PermissionRequest", tool_name=call[0], tool_input={"command": call[1]})
    assert answered(room, prompt, PHRASE, TALK_APPROVAL_PHRASE=PHRASE) is None


@pytest.mark.parametrize(
    ("tool", "tool_input", "reading", "is_exact"),
    [
        ("Bash", {"command": "rm -rf build", "description": "Tidy"}, "run: rm dash R F build.", True),
        ("Bash", {"command": "git push --dry-run"}, "run: git push dash dash dry dash run.", True),
        ("Bash", {"command": "rm -rf .."}, "run: rm dash R F dot dot.", False),
        ("Bash", {"command": "rm -rf ."}, "run: rm dash R F dot.", False),
        ("Bash", {"command": "rm -rf _build"}, "run: rm dash R F underscore build.", False),
        ("Bash", {"command": "git branch -D old"}, "run: git branch dash D old.", False),
        ("Bash", {"command": "git reset abcdef12"}, "run: git reset hash A B C D.", False),
        ("Bash", {"command": "ls\nreboot"}, "run: ls new line reboot.", False),
        ("Bash", {"command": ["rm", "a b"]}, "run: rm 'a b'.", False),
        ("Bash", {"command": "make", "dangerouslyDisableSandbox": True}, "run: make.", False),
        ("mcp__prod__run", {"command": "restart"}, "use mcp prod run: restart.", False),
    ],
)
def test_how_a_prompt_is_read(tool, tool_input, reading, is_exact):
    from talk.hosts.hooks.permission_prompt import read_back
    from talk.text.normalize import speakable

    prompt = read_back("Claude", tool, tool_input)
    assert (speakable(prompt.text), prompt.is_exact) == (f"Claude asks to {reading}", is_exact)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"ab1-._/ *A", "rm ", " -", "dash", "dot"]), min_size=1, max_size=8).map("".join))
def test_a_command_that_may_be_approved_can_be_written_down_from_its_reading(command):
    from talk.hosts.hooks.permission_prompt import read_back
    from talk.text.normalize import speakable

    prompt = read_back("It", "Bash", {"command": command})
    heard = speakable(prompt.text).removeprefix("It asks to run: ").removesuffix(".")
    written = "".join("-" if word == "dash" else word for word in heard.lower().split())
    assert not prompt.is_exact or written == command.replace(" ", "")


@story
def test_an_answer_that_only_sounds_like_mute_is_an_answer(agents):
    for answer in ("Muted.", "Viewed.", "Moot.", "Newt.", "Muting."):
        command = agents.command(stay=True, wait_s=5)
        yield from agents.say(answer)
        assert ((yield from command).text, agents.hears) == (answer, True)


def test_a_turn_is_kept_when_claude_code_will_not_take_another_continuation(room):
    def stop_hook(is_in_a_row):
        keep("Now run the linter.")
        stdin = event("Stop", stop_hook_active=is_in_a_row)
        return room.run("hook", "claude", stdin=stdin, CLAUDE_CODE_STOP_HOOK_BLOCK_CAP="2").stdout

    assert ["linter" in stop_hook(is_in_a_row) for is_in_a_row in (False, True, True)] == [True, True, False]
    assert run("listen", "--agent", "iris", "--wait", "5", **room.env).stdout == "Now run the linter.\n"
