from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.turn import events as e
from talk.turn.timing import Timing
from tests.support.policy_story import Story

REPLY = "The release went out on Tuesday and"


def test_voice_holds_and_words_interrupt():
    story = Story().reply(REPLY)
    began = story.now
    story.say("Use the other branch.").quiet(1)
    assert (story.floor, story.turns) == (["Hold", "Interrupt"], ["Use the other branch."])
    assert story.when(e.Hold) - began < 0.1


@pytest.mark.parametrize("text", ["Okay.", "Yeah.", "Uh-huh.", "Mm-hmm.", "Right, got it.", "Oh, I see.", "Thanks."])
def test_a_backchannel_lets_the_reply_resume(text):
    story = Story().reply(REPLY).say(text).quiet(0.3)
    assert (story.floor, story.turns) == (["Hold", "Resume"], [])


def test_a_cough_or_endless_wordless_sound_lets_it_resume():
    assert Story().reply(REPLY).say("Daher", confidence=0.1).quiet(0.3).floor == ["Hold", "Resume"]
    story = Story().reply(REPLY).sound(20)
    assert story.floor == ["Hold", "Resume"]
    assert story.say("Stop it now please").floor[-1] == "Interrupt"


def test_a_command_interrupts_sooner_than_other_words():
    command, other = (Story().reply(REPLY).say(f"{word} use the other branch") for word in ("Wait,", "Maybe"))
    assert command.when(e.Interrupt) < other.when(e.Interrupt)


def test_the_replys_own_words_are_not_the_users():
    story = Story().reply(REPLY).say("on Tuesdays", echo_due=True).quiet(1)
    assert (story.floor, story.turns) == (["Hold", "Resume"], [])


def test_a_user_who_repeats_the_reply_is_heard():
    assert Story().reply(REPLY).say("On", echo_due=True).say("Tuesday?").quiet(1).turns == ["On Tuesday?"]


@pytest.mark.parametrize(
    ("spoken", "word"), [("I am going to", "No."), ("The next step", "Stop."), ("There is no backup of it", "No!")]
)
def test_a_short_command_is_not_dropped_by_a_near_match(spoken, word):
    assert Story().reply(spoken).say(word, echo_due=True).quiet(1).turns == [word]


@pytest.mark.parametrize(
    ("last", "turns"), [("Shall I deploy?", ["Okay."]), ("Deploy? Just say so.", ["Okay."]), ("It is deployed.", [])]
)
def test_okay_over_the_last_word_answers_only_a_question(last, turns):
    story = Story().reply(last, closing=True).say("Okay.", echo_due=True).tell(e.ReplyEnded()).quiet(2)
    assert (story.floor, story.turns) == ([], turns)


def test_okay_after_a_reply_is_a_turn():
    assert Story().reply("Shall I?").tell(e.ReplyEnded()).quiet(0.2).say("Okay.").quiet(1).turns == ["Okay."]


@pytest.mark.parametrize("heard", ["", "Sure I"])
def test_going_on_after_the_reply_began_makes_one_turn(heard):
    story = Story().say("Run the tests").quiet(0.4).reply(heard).say("for the parser.").quiet(1)
    assert story.all(e.Interrupt) == [e.Interrupt(rejoins=True)]
    assert story.turns[-1] == "Run the tests for the parser."


@pytest.mark.parametrize(
    ("heard", "text"),
    [(REPLY, "Use the other branch."), ("Sure", "Wait, use the other branch."), ("Sure", "Okay, please stop.")],
)
def test_an_answer_to_the_reply_is_a_turn_of_its_own(heard, text):
    assert Story().say("Run the tests").quiet(0.4).reply(heard).say(text).quiet(1).turns[-1] == text


@pytest.mark.parametrize("rest", ["but don't push it.", "good"])
def test_any_words_before_the_reply_sounds_go_on_with_the_turn(rest):
    assert Story().say("Make it look").quiet(0.4).reply().say(rest).quiet(1).turns[-1] == f"Make it look {rest}"


def test_no_straight_after_yes_or_no_is_a_turn():
    story = Story().reply("Yes or no?").quiet(0.35).tell(e.ReplyEnded())
    assert story.say("No.", echo_due=True).quiet(1).turns == ["No."]


def test_an_unclear_word_within_the_echos_reach_is_not_the_users():
    story = Story().reply("Fine.", closing=True).say("Fogline.", echo_due=True, confidence=0.3).tell(e.ReplyEnded())
    assert story.quiet(3).turns == []


def test_an_unclear_word_straight_after_the_reply_is_the_users():
    story = Story().reply("How many?").tell(e.ReplyEnded()).say("Five.", echo_due=True, confidence=0.3)
    assert story.quiet(3).turns == ["Five."]


def test_stop_needs_no_end_phrase():
    assert Story(end_phrase="over").reply(REPLY).say("Stop.").quiet(1).turns == ["Stop."]


def test_the_key_interrupts_and_voice_does_not_under_push_to_talk():
    story = Story(push_to_talk=True).reply(REPLY).sound(1)
    assert story.floor == []
    assert story.tell(e.Pressed()).floor == ["Interrupt"]


STEPS = st.lists(
    st.one_of(
        st.tuples(st.just("say"), st.sampled_from(["Stop.", "okay", "open the", "Run it.", "Set a timer for 2 hours"])),
        st.tuples(st.sampled_from(["quiet", "sound"]), st.floats(0.03, 1.5)),
        st.tuples(st.sampled_from(["reply", "closing", "ended", "opinion"]), st.none()),
    ),
    max_size=25,
)


@given(STEPS, st.sampled_from([Timing.for_loop, Timing.for_listen]), st.floats(0, 1), st.sampled_from([None, 0.0, 1.0]))
def test_any_story_keeps_the_rules(steps, timing, recognition_s, tone):
    story = Story(timing, tone, consults=True)
    story.recognition_s = recognition_s
    for step, value in steps:
        if value is not None:
            getattr(story, step)(value)
        elif step == "reply" and story.policy.idle:
            story.reply("Well")
        elif step == "closing":
            story.tell(e.ReplyNearlyOver())
        elif step == "ended" and story.floor[-1:] != ["Hold"]:
            story.tell(e.ReplyEnded())
        elif step == "opinion":
            story.tell(e.Opinion("", True))
    story.quiet(5).tell(e.ReplyEnded()).quiet(5)

    assert story.policy.idle
    # Every utterance ends once, and every hold.
    edges = [isinstance(action, e.Begin) for action in story.all(e.Begin | e.EndTurn | e.Discard)]
    assert edges == [True, False] * (len(edges) // 2)
    assert story.floor[-1:] != ["Hold"]
    assert ("Hold", "Hold") not in pairwise(story.floor)
    assert all(turn.quiet_s >= 0.25 for turn in story.all(e.EndTurn))
    # A speculation is adopted with the very words that it was made on, or abandoned.
    for action, following in pairwise(story.all(e.Speculate | e.Abandon | e.EndTurn | e.Discard)):
        if isinstance(action, e.Speculate):
            assert following == e.Abandon() or (isinstance(following, e.EndTurn) and following.text == action.text)
    consults = [at for at, action in story.log if isinstance(action, e.Consult)]
    assert all(later - earlier >= 0.42 for earlier, later in pairwise(consults))


@given(st.lists(st.floats(0, 3), min_size=1, max_size=12), st.floats(0, 1))
def test_every_word_is_delivered_once_and_in_order(pauses, recognition_s):
    story = Story(Timing.for_listen)
    story.recognition_s = recognition_s
    for n, pause in enumerate(pauses):
        story.say(f"word{n}").quiet(pause)
    assert " ".join(story.quiet(5).turns).split() == [f"word{n}" for n in range(len(pauses))]
