"""Spoken controls, sleep and the wake phrase, as stories on a virtual clock."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.turn import events as e
from talk.turn.attention import LONGEST_SLEEP_S
from talk.turn.timing import Timing
from tests.support.policy_story import Story

PUBLIC = e.Begin | e.Judged | e.EndTurn | e.Hold | e.Speculate | e.Discard
both = pytest.mark.parametrize("timing", [Timing.for_listen, Timing.for_loop])


def asleep(timing=Timing.for_listen, for_s=0, **settings):
    return Story(timing, **settings).tell(e.SleepChanged(for_s))


def with_wake_phrase(timing=Timing.for_listen):
    return Story(timing, wake_phrase="computer")


@both
def test_a_control_is_carried_out_within_half_a_second_and_is_no_turn(timing):
    story = Story(timing).say("Hold on, mute the microphone.")
    said_at = story.now
    story.quiet(3)
    assert (story.controls, story.turns, story.all(e.Speculate)) == (["mute"], [], [])
    assert story.when(e.Control) - said_at < 0.5


@both
def test_a_controls_words_may_begin_an_instruction(timing):
    story = Story(timing).say("Go to sleep").quiet(0.3).say("after each retry.").quiet(3)
    assert (story.controls, story.turns) == ([], ["Go to sleep after each retry."])


@both
def test_a_control_over_a_reply_lets_it_go_on(timing):
    story = Story(timing).reply("The release went out on Tuesday")
    story.say("Could you speak more slowly please").quiet(1)
    assert (story.controls, story.floor) == (["slower"], ["Hold", "Resume"])


def test_skip_is_an_answer_after_a_question_even_when_another_control_has_come_between():
    story = Story(Timing.for_listen).reply("Fix it or skip?").tell(e.ReplyEnded()).quiet(1)
    story.say("Louder.").quiet(1).say("Skip.").quiet(3).say("Skip.").quiet(3)
    assert (story.controls, story.turns) == (["louder", "skip"], ["Skip."])


def test_the_users_own_phrases_count_and_a_stop_phrase_of_theirs_comes_first():
    story = Story(control_phrases=(("sleep", "a dormir"),), stop_phrases=("stop listening",))
    story.say("¡A dormir!").quiet(2).say("Stop listening.").quiet(2)
    assert (story.controls, [turn.ends_session for turn in story.all(e.EndTurn)]) == (["sleep"], [True])


def test_a_sentence_that_is_scratched_is_never_delivered():
    story = Story(Timing.for_listen).say("Delete the cache.").quiet(0.3).say("Scratch that.").quiet(3)
    assert (story.turns, story.all(e.Discard)) == ([], [e.Discard(e.DiscardReason.SCRATCHED)])


SPEECH = st.sampled_from(["Stop.", "Stop talking.", "I have to wake up early.", "Faster.", "Computer, push it.", "so"])


@given(st.lists(st.tuples(SPEECH, st.floats(0, 2), st.booleans()), max_size=8), st.sampled_from(["", "computer"]))
def test_in_sleep_nothing_is_shown_delivered_or_held_until_the_waking_words(steps, wake_phrase):
    story = asleep(wake_phrase=wake_phrase)
    for text, pause_s, is_over_reply in steps:
        if is_over_reply:
            story.reply("Done.")
        story.say(text).quiet(pause_s).tell(e.ReplyEnded())
    assert (story.all(PUBLIC), story.controls) == ([], [])
    story.quiet(1)._heard.clear()
    assert story.say("Okay, wake up.").quiet(1).controls == ["wake"]


def test_a_long_call_in_sleep_is_not_transcribed_beyond_its_start():
    story = asleep().say("and so on " * 60)
    assert len(story.all(e.Transcribe)) <= 4


def test_sleep_suspends_the_idle_timeout_for_two_hours():
    story = asleep(for_s=LONGEST_SLEEP_S - 20, idle_timeout_s=5).quiet(19)
    assert not story.all(e.TimedOut)
    assert story.quiet(2).all(e.TimedOut) == [e.TimedOut(was_asleep=True)]


@both
def test_a_turn_opens_with_the_wake_phrase(timing):
    story = with_wake_phrase(timing).say("Did you see the game last night?").quiet(3)
    assert story.all(PUBLIC) == []
    assert story.say("Computer, run all of the tests again.").quiet(3).turns == ["Run all of the tests again."]


@pytest.mark.parametrize(("after_s", "turns"), [(7, ["Run the tests."]), (9.5, [])])
def test_or_follows_it_within_eight_seconds(after_s, turns):
    story = with_wake_phrase().say("Computer.").quiet(after_s).say("Run the tests.").quiet(3)
    assert (story.controls, story.turns) == (["call"], turns)


def test_an_answer_a_continuation_an_interruption_a_stop_and_a_control_need_none():
    story = with_wake_phrase().reply("Shall I commit?").tell(e.ReplyEnded()).quiet(5)
    story.say("Yes.").quiet(2.6).say("But do not push.").quiet(10)
    story.reply("It is committed now, and the rest").say("Show me the log instead.").quiet(10)
    story.say("Stop, that is wrong.").quiet(10).say("Louder.").quiet(10).say("No, not today.").quiet(10)
    assert story.turns == ["Yes.", "But do not push.", "Show me the log instead.", "Stop, that is wrong."]
    assert story.controls == ["louder"]


def test_a_statement_invites_no_answer_and_a_key_needs_no_wake_phrase():
    story = with_wake_phrase().reply("It is done.").tell(e.ReplyEnded()).quiet(1).say("Lunch anyone?").quiet(3)
    assert story.tell(e.Pressed()).say("Push it.").tell(e.Pressed()).quiet(1).turns == ["Push it."]


def test_a_short_unsure_control_within_the_echos_reach_counts_unless_the_reply_has_just_said_it():
    story = Story().reply("The build is").say("Slower.", echo_due=True, confidence=0.3).quiet(1)
    story.tell(e.Spoke("faster")).say("Faster.", echo_due=True, confidence=0.3).quiet(1)
    assert story.controls == ["slower"]


def test_when_another_process_puts_talk_to_sleep_the_open_turn_ends_there():
    story = Story().say("Open the").tell(e.SleepChanged(0)).quiet(0.3).say("Hello, is that the bank?").quiet(5)
    assert story.turns == ["Open the"]
    assert story.all(e.EndTurn)[0].closed_by == e.ClosedBy.SLEEP
