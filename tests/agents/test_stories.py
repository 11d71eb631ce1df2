"""Agents in one room, as stories on a virtual clock."""

import random
import subprocess
import sys
import time

import pytest

from talk.agents.in_process import run_in_process
from talk.agents.request import Request
from talk.audio.device.duplex import DeviceChange
from talk.audio.player import Player
from talk.errors import TalkError
from talk.session import controls
from talk.session.device_monitor import MIC_LOST
from tests.support.commands import BASE, TALK
from tests.support.engines import configured
from tests.support.virtual_agents import story

THREE = "This is the first. This is the second. This is the third."


@story
def test_what_is_said_while_the_agent_works_comes_back_in_order_and_once(agents):
    first = agents.command(stay=True)
    yield from agents.say("Run the tests.")
    assert first.outcome.text == "Run the tests."
    yield from agents.say("And fix the typo.")
    yield from agents.say("Then commit it.")
    yield from agents.wait(4)  # or the reply would give way to them
    second = yield from agents.command("They pass.", stay=True)
    assert (second.text, second.said_before) == ("And fix the typo.\nThen commit it.", True)
    third = yield from agents.command(wait_s=1)
    assert (third.outcome, third.text, agents.hears) == ("waiting", "", True)


@story
def test_without_staying_the_microphone_closes(agents):
    command = agents.command()
    yield from agents.wait(0.3)
    assert agents.hears
    yield from agents.say("Run the tests.")
    assert (command.outcome.text, agents.hears) == ("Run the tests.", False)


@story
def test_an_utterance_outlives_its_command_and_goes_to_that_agent_alone(agents):
    command = agents.command(agent="iris")
    agents.begin_saying("Do not deploy.")
    yield from agents.wait(0.6)
    command.kill()
    yield from agents.wait(3)
    assert not agents.hears
    assert (yield from agents.command(agent="other", wait_s=1)).outcome == "waiting"
    assert (yield from agents.command(agent="iris")).text == "Do not deploy."


@story
def test_a_turn_that_was_never_printed_is_kept(agents):
    command = agents.command(confirms=False)
    yield from agents.say("Do not deploy.")
    command.kill()
    assert (yield from agents.command()).text == "Do not deploy."
    assert (yield from agents.command(wait_s=1)).outcome == "waiting"


@story
def test_a_new_call_replaces_an_abandoned_one(agents):
    old = agents.command()
    yield from agents.wait(1)
    new = agents.command()
    yield from agents.say("Run the tests.")
    assert (old.outcome.outcome, new.outcome.text) == ("replaced", "Run the tests.")


@story
def test_a_long_reply_plays_on_past_the_wait_and_is_not_said_twice(agents):
    assert (yield from agents.command(THREE, wait_s=1)).reason == "speaking"
    again = agents.command(THREE)
    yield from agents.wait(3.5)
    yield from agents.say("Thank you.")
    assert (" ".join(agents.synthesized), again.outcome.text, again.posts) == (THREE, "Thank you.", [])
    assert agents.room.sounded_s == pytest.approx(3, abs=0.1)
    yield from agents.command(THREE, wants="nothing")  # once answered, the same words are a new reply
    assert agents.room.sounded_s == pytest.approx(6, abs=0.1)


@story
def test_a_killed_reply_stops_and_is_taken_up_at_its_sentence(agents):
    command = agents.command(THREE)
    yield from agents.wait(1.6)
    command.kill()
    yield from agents.wait(1)
    assert 1 < agents.room.sounded_s < 1.6
    agents.synthesized.clear()
    yield from agents.command(THREE, wait_s=4)
    assert agents.synthesized == ["This is the second.", "This is the third."]


@story
def test_the_idle_timeout_counts_across_calls(agents):
    outcomes = []
    for _ in range(3):
        outcomes.append((yield from agents.command(wait_s=2, idle_timeout_s=5)))
    assert [(each.outcome, each.reason) for each in outcomes] == [("waiting", None)] * 2 + [("ended", "silence")]


@story
def test_staying_ends_when_nobody_collects_and_the_words_are_kept(agents):
    yield from agents.command(stay=True, wait_s=0.5, stay_timeout_s=5)
    yield from agents.say("Are you there?")
    assert agents.hears
    yield from agents.wait(4)
    assert not agents.hears
    assert (yield from agents.command()).text == "Are you there?"


@story
def test_parting_words_said_to_a_busy_agent(agents):
    yield from agents.command(stay=True, wait_s=0.5)
    yield from agents.say("Save it. Stop talking.")
    assert not agents.hears
    assert (yield from agents.command("Done.", stay=True))[:3] == ("ended", "Save it.", "stop phrase")
    assert (yield from agents.command("Saved.", stay=True))[:3] == ("ended", "", "stop phrase")
    assert not agents.hears
    assert (yield from agents.command(wait_s=1)).outcome == "waiting"


@story
def test_a_recognizer_that_will_not_load_fails_only_the_command_that_chose_it(agents):
    def keyless():
        raise TalkError("there is no key", "Set one.")

    patient = agents.command(agent="iris")
    yield from agents.wait(0.5)
    broken = agents.command(recognizer=keyless, stay=True)
    yield from broken
    yield from agents.say("Run the tests.")
    assert (broken.error, patient.outcome.text, agents.hears) == ("there is no key. Set one.", "Run the tests.", False)


@story
def test_saying_mute(agents):
    command = agents.command(stay=True, wait_s=5)
    yield from agents.say("Mute.")
    assert not agents.hears
    assert (yield from command)[:3] == ("waiting", "", "muted")


@story
def test_an_answer_goes_to_the_one_that_asked_or_the_one_named(agents):
    iris = agents.command("Shall I commit?", agent="iris", stay=True)
    yield from agents.wait(0.5)
    claude = agents.command(agent="claude-5f0c21aa", stay=True)
    yield from agents.wait(1.5)
    yield from agents.say("Yes, do it.")
    assert (iris.outcome.text, claude.outcome) == ("Yes, do it.", None)
    iris = agents.command("Shall I push?", agent="iris")
    yield from agents.wait(2)
    yield from agents.say("Hey Claude, run the tests.")
    assert (iris.outcome, claude.outcome.text) == (None, "Hey Claude, run the tests.")
    yield from agents.say("Iris, stop talking.")
    assert (iris.outcome.outcome, agents.staying) == ("ended", ["claude-5f0c21aa"])


@story
def test_speakers_queue_and_wait_for_the_user(agents):
    listener = agents.command(agent="ears")
    agents.begin_saying("Run the tests.")
    yield from agents.wait(0.5)
    speakers = [agents.command(f"I am number {n}.", wants="nothing", agent=f"agent{n}") for n in range(3)]
    while not listener.outcome:
        assert agents.room.sounded_s == 0
        yield
    for speaker in speakers:
        assert (yield from speaker).outcome == "spoken"
    assert agents.synthesized == [text for n in range(3) for text in (f"Agent{n}.", f"I am number {n}.")]
    assert "agent0" in speakers[2].notices[0]


@story
def test_a_hook_waits_for_the_sentence_under_way(agents):
    yield from agents.command(stay=True, wait_s=0.5)
    assert (yield from agents.call()).outcome == "waiting"
    agents.begin_saying("Stop, not that one.")
    yield from agents.wait(0.5)
    assert (yield from agents.call()).text == "Stop, not that one."


def test_commands_killed_at_random_lose_no_turn_and_repeat_no_sentence(agents):
    dice, heard, said = random.Random(1), [], [f"Run test number {n}." for n in range(6)]

    def tell():
        yield from agents.command(stay=True, wait_s=0.2)
        for n, words in enumerate(said):
            reply, before, kills = f"I begin {n}. I end {n}.", agents.room.sounded_s, dice.randrange(1, 4)
            for attempt in range(kills):
                command = agents.command(reply, stay=True, confirms=False)
                yield from agents.wait(dice.uniform(0, 1.5) * (attempt + 1))
                command.kill()
                yield from agents.wait(0.1)
            command = agents.command(reply, stay=True, wait_s=3)
            yield from command
            agents.begin_saying(words)
            command = agents.command(stay=True, confirms=False)
            yield from agents.wait(dice.uniform(0, 3))
            command.kill()
            heard.append((yield from agents.command(stay=True)).text)
            # Each sentence sounds for a second, and a kill costs at most the one that it cut.
            assert 1.6 <= agents.room.sounded_s - before < 2.1 + kills * 0.8

    agents.play(tell())
    assert heard == said


@story
def test_a_new_conversation_is_not_taken_for_a_dead_one(agents):
    dead = agents.command("Anything else?", agent="dead", stay=True)
    yield from agents.wait(2)
    dead.kill()
    new = agents.command(agent="new", stay=True)
    yield from agents.say("Fix the login bug.")
    assert new.outcome.text == "Fix the login bug."


@story
def test_another_agent_s_hooks_do_not_take_an_afterthought(agents):
    yield from agents.command(agent="bob", stay=True, wait_s=0.2)
    agents.command("Shall I deploy?", agent="iris", stay=True)
    yield from agents.wait(2)
    yield from agents.say("Yes, do it.")
    yield from agents.command(wants="kept", agent="bob", wait_s=0.01)
    yield from agents.say("Wait, not to production.")
    assert (yield from agents.command(wants="kept", agent="iris", wait_s=0.01)).text == "Wait, not to production."


@story
def test_a_last_reply_that_outlasts_the_wait_still_ends_the_session(agents):
    agents.command(stay=True)
    yield from agents.say("Commit it. Stop talking.")
    assert (yield from agents.command(THREE, stay=True, wait_s=1)).outcome == "ended"
    while agents.loop.devices_are_open:
        assert not agents.hears
        yield
    assert agents.room.sounded_s == pytest.approx(3, abs=0.1)


@story
def test_stop_between_commands_keeps_the_microphone_closed(agents):
    agents.command()
    yield from agents.say("Run the tests.")
    controls.give("stop")
    assert (yield from agents.command("Done."))[:3] == ("ended", "", "talk stop")
    assert (yield from agents.command(wait_s=0.5)).outcome == "waiting"


@story
def test_an_agent_that_stops_its_own_session_can_begin_another(agents):
    yield from agents.command(stay=True, wait_s=0.5)
    controls.give("stop", by="agent's conversation")
    yield from agents.wait(1)
    assert not agents.hears
    assert (yield from agents.command(wait_s=0.5)).outcome == "waiting"


@story
def test_reading_aloud_does_not_keep_the_microphone_open(agents):
    yield from agents.command(stay=True, wait_s=0.5, stay_timeout_s=3)
    for n in range(3):
        yield from agents.command(f"Note {n}.", wants="nothing", agent="other")
    assert not agents.hears
    yield from agents.command(THREE, wait_s=1)
    yield from agents.command(THREE, wants="nothing")
    yield from agents.wait(1)
    assert not agents.hears


@story
def test_a_turn_taken_without_the_service_does_not_come_again(agents):
    yield from agents.command(stay=True, wait_s=0.5)
    yield from agents.say("Drop the table.")
    received = []
    request = Request(configured(BASE, agent="agent", wait_s=0.01), wants="kept")
    run_in_process(request, None, lambda message: received.append(message.outcome.text) or "all")
    assert (received, (yield from agents.command(wait_s=0.5)).text) == (["Drop the table."], "")


@story
def test_a_printed_turn_does_not_come_again_when_the_service_dies_before_the_receipt(agents):
    agents.dies_on_answering = True
    agents.command()
    yield from agents.say("Drop the table.")
    assert (agents.printed, (yield from agents.command(wait_s=0.5)).text) == (["Drop the table."], "")


@story
def test_the_bus_is_told_the_language_that_was_spoken(agents):
    for text, language in (("Las pruebas han pasado y todo está listo.", "es"), ("Done.", "en")):
        command = agents.command(text, wants="nothing")
        yield from command
        assert command.posts == [language]


def lose(room, role):
    changes = iter([DeviceChange(role, "lost", role)])
    room.lost_s[role], room.keep_running = 0.0, lambda user_talks: changes


@story
def test_a_lost_microphone_is_said_at_once_and_only_while_it_is_wanted(agents):
    command = agents.command()
    yield from agents.wait(3)
    lose(agents.room, "microphone")
    yield from agents.wait(0.5)
    assert (agents.synthesized, agents.room.sounded_s > 0) == ([MIC_LOST], True)
    command.kill(cancelled=True)
    yield from agents.wait(1)
    assert agents.room.sounded_s < 0.6


@story
def test_a_speaker_lost_in_the_last_word_does_not_hold_up_the_answer(agents):
    command = agents.command("Shall I commit?")
    while agents.room.sounded_s < 0.6:
        yield
    lose(agents.room, "speaker")
    agents.room._player = Player()
    yield from agents.say("Yes.")
    assert (yield from command).text == "Yes."


@story
def test_each_of_two_short_texts_is_answered_behind_a_long_buffer(agents):
    agents.room.latency_s = 0.8
    for command in [agents.command("Done.", wants="nothing", agent=agent) for agent in ("iris", "bob")]:
        assert (yield from command).outcome == "spoken"


@pytest.mark.skipif(sys.platform == "win32", reason="it needs ulimit")
def test_stop_works_on_a_full_disk():
    watching, began = controls.ControlWatcher(), time.time()
    subprocess.run(["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *TALK, "stop"], check=True, capture_output=True)
    assert (watching.news(), controls.last_stop()[0] > began) == (["stop"], True)


@story
def test_a_long_tool_call_keeps_the_microphone_open(agents):
    yield from agents.command(stay=True, wait_s=0.5, stay_timeout_s=2)
    yield from agents.command(wants="kept", wait_s=0.01, tool_started="build")
    yield from agents.wait(4)
    yield from agents.say("Stop.")
    assert (yield from agents.command(wants="kept", wait_s=0.01, tool_finished="build")).text == "Stop."
    yield from agents.wait(3)
    assert not agents.hears


def test_the_session_is_over_when_the_machine_wakes(agents, monkeypatch):
    def tell():
        yield from agents.command(stay=True, wait_s=0.5, idle_timeout_s=0)
        yield from agents.command(wants="kept", wait_s=0.01, tool_started="build")
        monkeypatch.setattr(time, "time", lambda real=time.time: real() + 3 * 3600)
        yield from agents.wait(1)
        assert not agents.hears
        assert (yield from agents.command("Done.", stay=True))[:3] == ("ended", "", "silence")

    agents.play(tell())
