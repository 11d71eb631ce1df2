"""What a voice may block, approve and mute."""

import json

from tests.support.commands import run
from tests.support.hooks import CLAUDE, READ, TOOL, event, hook, keep
from tests.support.virtual_agents import story

PHRASE = "The weather was lovely yesterday."


def test_a_stop_blocks_the_call_before_the_end_phrase_has_closed_its_turn(room, tmp_path):
    (tmp_path / "settings.yaml").write_text("end_phrase: over")
    stop, over = room.voice("Stop, do not push that."), room.voice("Use the other branch. Over.")
    assert "still waiting" in room.run("listen", "--stay", "--wait", "2", **CLAUDE).stderr
    room.last_sound(room.sound(0), quiet=0.5)  # the cue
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
