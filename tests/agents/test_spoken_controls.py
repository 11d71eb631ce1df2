"""The spoken controls with agents in the room, on a virtual clock, and then through the commands."""

import json

import numpy as np
import pytest

from talk.agents.outcome import UNREAD, WITHDRAWN, advice
from talk.audio.player import Playback, Player, Track
from talk.audio.samples import RATE, rms
from talk.session.spoken_controls import HELP
from talk.text.words import words
from tests.support.commands import assert_fails, eventually, run
from tests.support.virtual_agents import story

LONG = " ".join(f"This is sentence number {number}." for number in range(8))


@story
def test_sleep_keeps_everything_from_the_agent_and_suspends_the_timeouts(agents):
    command = agents.command(wait_s=8, idle_timeout_s=6, stay_timeout_s=6)
    yield from agents.say("Go to sleep.")
    agents.begin_saying("Stop, delete it all.")
    yield from agents.wait(0.5)
    assert (yield from agents.call()).denial is None
    assert (yield from command)[:3] == ("waiting", "", "asleep")
    yield from agents.wait(20)  # the agent does not poll
    yield from agents.say("Wake up.")
    yield from agents.say("Run the tests.")
    assert (yield from agents.command()).text == "Run the tests."
    yield from agents.wait(4)
    assert (agents.printed, agents.hears) == (["Run the tests."], False)


def test_a_long_sleep_ends_the_session(agents, monkeypatch):
    monkeypatch.setattr("talk.turn.attention.LONGEST_SLEEP_S", 5)

    def tell():
        command = agents.command(stay=True)
        yield from agents.say("Go to sleep.")
        assert (yield from command)[:3] == ("ended", "", "long sleep")
        yield from agents.wait(1)
        assert not agents.hears

    agents.play(tell())


@story
def test_a_turn_that_the_agent_does_not_have_yet_is_simply_withdrawn(agents):
    agents.command(stay=True)
    yield from agents.say("Run the tests.")
    yield from agents.say("Drop the table.")
    yield from agents.say("Scratch that.")
    assert (yield from agents.command(wait_s=1))[:2] == ("waiting", "")


@story
def test_a_call_that_waits_is_denied_with_the_withdrawal(agents):
    agents.command(stay=True, has_hooks=True)
    yield from agents.say("Drop the table.")
    call = agents.call()
    yield from agents.say("Scratch that.")
    outcome = yield from call
    assert (outcome.denial, outcome.withdrawn) == (UNREAD, "Drop the table.")
    assert next(advice(outcome)).startswith('withdrawn: the user takes back "Drop the table."')


@story
def test_an_agent_that_has_been_told_has_its_next_change_denied_once(agents):
    agents.command(stay=True, has_hooks=True)
    yield from agents.say("Drop the table.")
    told = agents.command(stay=True, has_hooks=True)
    yield from agents.say("Scratch that.")
    assert (told.outcome.text, told.outcome.withdrawn) == ("Scratch that.", "Drop the table.")
    assert (yield from agents.call("reads")).denial is None
    assert (yield from agents.call()).denial == WITHDRAWN
    assert (yield from agents.call()).denial is None


@story
def test_talk_answers_by_itself_and_the_agent_hears_of_none_of_it(agents):
    agents.command(stay=True, agent="iris")
    yield from agents.say("Run the tests.")
    yield from agents.wait(4)
    asking = agents.command("Shall I commit?", stay=True, agent="otto")
    yield from agents.wait(2)
    for control, answer in [
        ("Say that again.", "Shall I commit?"),
        ("What did you hear?", "I heard: Run the tests."),
        ("Who is there?", "Iris is working. Otto is waiting for you."),
        ("What can I say?", HELP),
    ]:
        agents.synthesized.clear()
        yield from agents.say(control)
        yield from agents.wait(12 if answer == HELP else 3)
        assert words(" ".join(agents.synthesized)) == words(answer)
    yield from agents.say("Yes.")
    assert (asking.outcome.text, asking.outcome.interrupted_after) == ("Yes.", None)


@story
def test_the_answer_to_a_permission_prompt_needs_no_wake_phrase(agents):
    prompt = agents.command("Claude wants to run make. Say no to refuse.", "fresh", wake_phrase="computer", wait_s=8)
    yield from agents.wait(3)
    yield from agents.say("No.")
    assert prompt.outcome.text == "No."


def test_faster_and_skip_take_effect_within_the_reply_and_speed_lasts_for_the_session(agents):
    def seconds_to_say(control=None):
        began = agents.room.now
        command = agents.command(LONG, wants="nothing")
        if control:
            yield from agents.wait(1.3)
            agents.begin_saying(control)
        assert (yield from command).interrupted_after is None
        return agents.room.now - began

    def tell():
        yield from agents.command(stay=True, wait_s=0.5)
        usual = yield from seconds_to_say()
        held = yield from seconds_to_say("Louder.")
        assert (yield from seconds_to_say("Skip.")) < held - 0.3
        assert (yield from seconds_to_say("Faster.")) < held - 0.8
        assert (yield from seconds_to_say()) == pytest.approx(usual / 1.2, abs=0.3)
        agents.command(stay=True)
        yield from agents.say("Stop talking.")
        assert (yield from seconds_to_say()) == pytest.approx(usual, abs=0.3)

    agents.play(tell())


@pytest.mark.parametrize("playback", [Playback(0.7, 0.32), Playback(1.75, 2.8)])
def test_playback_keeps_the_pitch_and_never_clips(playback):
    track, player, blocks = Track(RATE), Player(), []
    track.add(0.5 * np.sin(2 * np.pi * 200 * np.arange(RATE, dtype="f") / RATE))
    track.closed = True
    player.track, player.playback = track, playback
    while not track.finished:
        blocks.append(player.fill(320)[0])
    sound = np.concatenate(blocks)
    assert len(sound) / RATE == pytest.approx(1 / playback.speed, abs=0.08)
    assert np.abs(np.fft.rfft(sound, RATE)).argmax() == pytest.approx(200, abs=2)
    assert np.abs(sound).max() < 1
    assert (rms(sound) > 0.36) == (playback.volume > 1)


def test_a_phrase_for_no_control_is_refused_with_the_names():
    assert_fails(run("listen", TALK_CONTROL_PHRASES="slep=a dormir"), "slep", "sleep, wake")


def test_in_the_room_sleep_outlives_the_service_and_nothing_is_kept(room, tmp_path):
    asleep = tmp_path / "runtime_dir/talk/controls/asleep"
    said = {
        text: room.voice(text) for text in ("Go to sleep.", "The secret is on Tuesday.", "Wake up.", "Run the tests.")
    }
    first = room.start("listen", "--wait", "60")
    room.wait(room.sound(0) + 0.5 - room.now)
    room.say(said["Go to sleep."])
    eventually(asleep.exists)
    first.kill()
    room.run("service", "stop")
    assert asleep.exists()
    second = room.start("listen", "--json", TALK_DEBUG="1", VAD_MIN_SILENCE_MS="1500")
    room.until(room.microphone_open)
    room.wait(1)
    room.say(said["The secret is on Tuesday."])
    room.wait(3)
    room.say(said["Wake up."])
    eventually(lambda: not asleep.exists())
    room.wait(0.5)
    room.say(said["Run the tests."])
    out, trace = second.communicate(timeout=60)
    assert words(json.loads(out)["text"]) == words("Run the tests.")
    assert ("asleep until" in trace, "secret" in trace.lower()) == (True, False)
    assert eventually(lambda: len(list(tmp_path.glob("archive/*/*.opus"))) == 1)
