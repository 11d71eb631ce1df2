"""An agent changes nothing while its user may be going on, or has said something that it has not read."""

import time

from talk.agents.outcome import BATCH, LOST_TURN, OPEN_TURN, SUBAGENT, UNREAD, advice
from talk.errors import TalkError
from talk.paths import runtime_folder
from talk.session import controls
from talk.session.audio_session import AudioSession
from tests.support.virtual_agents import story

FIRST = "Drop the users table."
REST = "I mean in the test database."


def instruct(agents, words=FIRST, has_hooks=True, **settings):
    """Until the agent has the turn, which is 0.4 s after its last word."""
    command = agents.command(has_hooks=has_hooks, **settings)
    yield from agents.wait(0.5)
    agents.begin_saying(words)
    assert (yield from command).text == words


def at_work(agents, **settings):
    yield from agents.command(stay=True, wait_s=0.3, has_hooks=True, **settings)


def at_once(agents, call):
    yield from agents.wait(0.1)
    assert call.outcome, "the call was held"
    return call.outcome


@story
def test_a_change_waits_for_quiet_with_the_microphone_open_and_a_later_one_does_not(agents):
    yield from instruct(agents)
    call = agents.call()
    yield from agents.wait(2.6)
    assert (call.outcome, agents.hears) == (None, True)
    yield from agents.wait(0.8)
    assert (call.outcome.denial, agents.hears) == (None, False)
    assert (yield from at_once(agents, agents.call())).denial is None


@story
def test_the_quiet_counts_from_the_last_word_and_is_a_setting(agents):
    yield from instruct(agents, endpoint_ms=2500, hold_s=2)
    assert (yield from at_once(agents, agents.call())).denial is None


@story
def test_without_hooks_the_microphone_closes_with_the_turn(agents):
    yield from instruct(agents, has_hooks=False)
    yield from agents.wait(0.3)
    assert not agents.hears


@story
def test_the_rest_of_a_thought_denies_the_whole_batch_and_not_the_next(agents):
    yield from instruct(agents)
    asked_at = agents.dispatcher.now()
    parallel = [agents.call(asked_at=asked_at) for _ in range(2)]
    yield from agents.wait(2.4)
    yield from agents.say(REST)
    assert [(call.outcome.denial, call.outcome.text) for call in parallel] == [(UNREAD, REST), (BATCH, REST)]
    assert parallel[0].outcome.continues
    yield from agents.wait(10)
    for effect in ("changes", "reads", "speaks"):
        assert (yield from agents.call(effect, asked_at)).denial == BATCH
    assert (yield from at_once(agents, agents.call()))[:2] == ("waiting", "")


@story
def test_words_that_came_with_another_call_of_the_batch_are_still_unread(agents):
    yield from at_work(agents)
    asked_at = agents.dispatcher.now()
    yield from agents.say(REST)
    read = yield from at_once(agents, agents.call("reads", asked_at))
    assert (read.denial, read.text) == (None, REST)
    change = yield from agents.call("changes", asked_at)
    assert (change.denial, change.text) == (BATCH, REST)


@story
def test_reading_never_waits_but_a_stop_blocks_it(agents):
    yield from instruct(agents)
    agents.begin_saying(REST)
    yield from agents.wait(0.5)
    for effect in ("reads", "speaks"):
        assert (yield from at_once(agents, agents.call(effect))).denial is None
    yield from agents.wait(2)
    yield from agents.say("Stop.")
    assert (yield from at_once(agents, agents.call("reads"))).denial == UNREAD


@story
def test_a_stop_blocks_calls_that_come_side_by_side(agents):
    yield from at_work(agents)
    yield from agents.say("Stop.")
    calls = [agents.call("reads") for _ in range(3)]
    yield from agents.wait(0.1)
    assert [call.outcome.denial for call in calls] == [UNREAD, BATCH, BATCH]


@story
def test_noise_and_fillers_neither_hold_nor_deny(agents):
    yield from at_work(agents, endpoint_ms=3000)
    for sound in ("", "Um.", "Okay.", "Er, hmm."):
        agents.begin_saying(sound)
        yield from agents.wait(2)  # the user has paused, though their turn is still open
        assert (yield from at_once(agents, agents.call())).denial is None
        yield from agents.wait(3)
        assert (yield from at_once(agents, agents.call())).denial is None


@story
def test_an_okay_that_answers_a_question_may_go_on(agents):
    question = agents.command("Shall I commit?", has_hooks=True)
    yield from agents.wait(2)
    yield from agents.say("Okay.")
    call = agents.call()
    yield from agents.say("But leave out the lock file.")
    assert (question.outcome.text, question.outcome.continues, call.outcome.denial) == ("Okay.", False, UNREAD)


@story
def test_a_turn_that_stays_open_holds_a_change_for_twenty_seconds(agents):
    yield from at_work(agents, end_phrase="over")
    yield from agents.say("Let me think.")
    call = agents.call()
    yield from agents.wait(19)
    assert call.outcome is None
    yield from agents.wait(2)
    assert (call.outcome.denial, call.outcome.text) == (OPEN_TURN, "Let me think.")
    assert "run `talk listen`" in "".join(advice(call.outcome))


@story
def test_an_open_turn_is_quoted_without_the_approval_phrase(agents):
    yield from at_work(agents, end_phrase="over", approval_phrase="purple elephant")
    yield from agents.say("Purple elephant.")
    denied = yield from agents.call(approval_phrase="purple elephant")
    assert (denied.denial, denied.text) == (OPEN_TURN, "the approval phrase")


@story
def test_hold_on_blocks_at_once_though_its_turn_stays_open(agents):
    yield from at_work(agents, end_phrase="over")
    yield from agents.say("Hold on.")
    for effect in ("changes", "reads"):
        assert (yield from at_once(agents, agents.call(effect))).denial == OPEN_TURN


def test_a_turn_that_ends_after_time_to_think_comes_with_a_cue(agents, monkeypatch):
    signals = []
    monkeypatch.setattr(AudioSession, "signal", lambda _, name: signals.append(name))

    def tell():
        command = agents.command()
        yield from agents.say("Drop the table. Let me think.")
        yield from agents.wait(20)
        assert command.outcome is None
        yield from agents.wait(10)
        assert (yield from command).text == "Drop the table. Let me think."

    agents.play(tell())
    assert signals == ["delivered"]


@story
def test_a_subagent_is_sent_back_once_and_leaves_the_words(agents):
    yield from at_work(agents)
    yield from agents.say(REST)
    asked_at = agents.dispatcher.now()
    for _ in range(2):
        assert (yield from agents.call(asked_at=asked_at, subagent="a")).denial == SUBAGENT
    assert (yield from agents.call(subagent="a")).denial is None
    assert (yield from agents.command(wants="kept", wait_s=0.01, subagent="a")).text == ""
    assert (yield from agents.call()).text == REST


@story
def test_after_a_stop_a_subagent_is_always_denied_and_a_new_one_is_not(agents):
    yield from at_work(agents)
    yield from agents.call(subagent="a")
    yield from agents.say("Stop.")
    assert (yield from agents.call()).text == "Stop."
    assert (yield from agents.call("reads", subagent="b")).denial == SUBAGENT
    assert (yield from agents.call()).denial is None  # as when it starts another
    for subagent, denial in (("a", SUBAGENT), ("b", SUBAGENT), ("c", None)):
        assert (yield from agents.call("reads", subagent=subagent)).denial == denial


@story
def test_speech_that_the_recognizer_lost_denies_the_call_that_waited_for_it(agents):
    yield from instruct(agents)
    call = agents.call()
    agents.recognizer_fault = TalkError("the recognizer failed", "")
    yield from agents.say(REST)
    assert (yield from call).denial == LOST_TURN
    assert (yield from agents.call()).denial is None


@story
def test_so_does_speech_that_talk_stop_cut_off(agents):
    yield from instruct(agents)
    call = agents.call()
    agents.begin_saying(REST)
    yield from agents.wait(0.6)
    controls.give("stop")
    assert (yield from call).denial == LOST_TURN


@story
def test_so_does_speech_that_a_failure_of_the_devices_cut_off(agents):
    yield from at_work(agents)
    agents.begin_saying(REST)
    yield from agents.wait(0.6)
    agents.dispatcher.devices_lost(TalkError("the microphone has gone", ""))
    assert (yield from agents.call()).denial == LOST_TURN


@story
def test_a_reply_does_not_talk_over_the_rest_but_returns_it(agents):
    yield from instruct(agents)
    agents.begin_saying(REST)
    yield from agents.wait(0.5)
    reply = agents.command("Dropping it.", has_hooks=True)
    outcome = yield from reply
    assert (outcome.text, outcome.continues, outcome.unspoken, reply.posts) == (REST, True, True, [])
    assert [line.partition(":")[0] for line in advice(outcome)] == ["continued"]
    again = agents.command("Dropping it.", has_hooks=True)
    yield from agents.wait(2)
    assert again.posts


@story
def test_words_after_a_long_pause_are_no_continuation(agents):
    yield from instruct(agents, stay=True)
    yield from agents.wait(4)
    yield from agents.say("Now run the tests.")
    assert not (yield from agents.command(stay=True)).continues


@story
def test_a_stop_from_before_the_clock_was_set_back_ends_nothing(agents):
    (runtime_folder("controls") / "stop").write_text(f"{time.time() + 3600} ")
    yield from instruct(agents)
