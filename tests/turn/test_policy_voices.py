"""What the policy does about a voice that is, or may be, another person's."""

from talk.turn import events as e
from talk.turn.events import Speaker
from talk.turn.timing import Timing
from tests.support.policy_story import Story

REMARK = "Does anybody want some coffee from the kitchen this morning?"


def listening(**settings):
    return Story(Timing.for_listen, **settings)


def test_another_persons_speech_is_no_turn_and_the_user_is_heard_right_after_it():
    story = listening().by(Speaker.OTHER).say(REMARK).quiet(0.7).say(REMARK)
    assert story.policy.idle  # so it holds up no reply and no tool call
    story.quiet(1).by(Speaker.USER).say("Run the tests.").quiet(3)
    assert story.turns == ["Run the tests."]
    assert all("coffee" not in judged.text for judged in story.all(e.Judged))


def test_a_doubtful_turn_is_marked_and_leaves_the_question_open():
    story = listening().reply("Fix it or skip?").tell(e.ReplyEnded()).quiet(1)
    story.by(Speaker.DOUBTFUL).say(REMARK).quiet(3).by(Speaker.USER).say("Skip.").quiet(3)
    assert [(turn.text, turn.is_doubtful) for turn in story.all(e.EndTurn)] == [(REMARK, True), ("Skip.", False)]


def test_a_reply_waits_until_the_voice_is_known_and_plays_on_for_another_person():
    story = listening().reply("The tests").by(is_provisional=True).say("Does anybody want some coffee")
    story.by(Speaker.OTHER).say("from the kitchen this morning?").quiet(1).say(REMARK).quiet(1)
    assert (story.floor, story.turns) == (["Hold", "Resume"], [])


def test_a_short_interruption_does_not_wait_to_be_known():
    story = listening().reply("The tests").by(is_provisional=True).say("Use the other one.").quiet(3)
    assert (story.floor, story.turns) == (["Hold", "Interrupt"], ["Use the other one."])


def test_stop_counts_from_anyone_and_a_control_from_a_doubtful_voice():
    story = listening().reply("The tests").by(Speaker.OTHER).say("Stop, that is the wrong branch.").quiet(3)
    assert story.floor == ["Hold", "Interrupt"]
    assert [turn.is_doubtful for turn in story.all(e.EndTurn)] == [True]
    story.say("Go to sleep.").quiet(5).by(Speaker.DOUBTFUL).say("What did you hear?").quiet(1)
    assert story.controls == ["readback"]


def test_the_users_words_are_parted_from_a_colleagues_that_follow_at_once():
    story = listening().say("Run the tests.")
    paused_at = story.now
    story.quiet(0.5).by(Speaker.DOUBTFUL, change=(paused_at, story.now)).say("Does anybody want some")
    story.by(Speaker.OTHER).say("coffee from the kitchen?").quiet(3)
    assert [(turn.text, turn.is_doubtful) for turn in story.all(e.EndTurn)] == [("Run the tests.", False)]


def test_that_was_me_is_an_ordinary_answer_unless_something_was_doubted():
    story = listening().say("That was me.").quiet(3)
    story.by(Speaker.OTHER, may_claim=True).say("Yes, that was me.").quiet(3)
    assert (story.turns, story.controls) == (["That was me."], ["me"])


def test_whoever_presses_the_key_is_the_user():
    story = listening(push_to_talk=True).by(Speaker.OTHER).tell(e.Pressed()).say(REMARK).tell(e.Pressed()).quiet(1)
    assert [(turn.text, turn.is_doubtful) for turn in story.all(e.EndTurn)] == [(REMARK, False)]


def test_a_few_words_after_another_persons_are_theirs_in_the_same_breath_and_doubtful_after_a_pause():
    story = listening().by(Speaker.OTHER).say("Does anybody want some").by(is_provisional=True).say("more coffee?")
    story.quiet(1.5).say("Or tea?").quiet(3)
    assert [(turn.text, turn.is_doubtful) for turn in story.all(e.EndTurn)] == [("Or tea?", True)]
