"""How the turn policy waits for the second pass, or corrects a turn by it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.turn import events as e
from talk.turn.timing import LONGEST_REVISION_S, Timing
from tests.support.policy_story import Story

MISHEARD = "What is the capital of Prance?"
HEARD = "What is the capital of France?"


def better(text):
    return text.replace("Prance", "France")


def listen(revise=better, takes_s=0.3, **settings):
    return Story(Timing.for_listen, **settings).with_second_pass(revise, takes_s)


def test_listen_delivers_the_better_text_and_no_later_if_it_comes_in_time():
    story = listen().say(MISHEARD, sentence_end=0.999).quiet(3)
    assert story.turns == [HEARD]
    assert story.waited == Story(Timing.for_listen).say(MISHEARD, sentence_end=0.999).quiet(3).waited


def test_listen_waits_for_a_slow_second_pass_but_not_for_ever():
    assert listen(takes_s=2).say(MISHEARD).quiet(10).turns == [HEARD]
    stalled = listen(takes_s=8).say(MISHEARD).quiet(10)
    assert (stalled.turns, stalled.all(e.Correction)) == ([MISHEARD], [])
    assert stalled.waited < LONGEST_REVISION_S + 2.6


def test_a_user_who_goes_on_cancels_the_second_pass_and_gets_one_turn():
    story = listen().say("Tell me about Prance and").quiet(0.45).say("its capital.").quiet(4)
    assert (len(story.all(e.CancelRevision)), story.turns) == (1, ["Tell me about France and its capital."])


@pytest.mark.parametrize(
    ("live", "revised", "settings", "turn", "ends_session"),
    [
        ("Stop talking.", "Stop stocking.", {}, "", True),
        ("Stop stocking.", "Stop talking.", {}, "", True),
        ("Push it, over.", "Push it, oven.", {"end_phrase": "over"}, "Push it", False),
        ("Stop, do not push.", "Stock do not push.", {}, "Stop, do not push.", False),
    ],
)
def test_a_control_word_counts_whichever_pass_hears_it(live, revised, settings, turn, ends_session):
    (ended,) = listen(lambda _: revised, **settings).say(live).quiet(4).all(e.EndTurn)
    assert (ended.text, ended.ends_session) == (turn, ends_session)


def test_loop_does_not_wait_and_is_corrected_afterwards():
    story = Story().with_second_pass(better, takes_s=1).say(MISHEARD, sentence_end=0.999).quiet(3)
    assert [(turn.text, turn.is_draft) for turn in story.all(e.EndTurn)] == [(MISHEARD, True)]
    assert story.all(e.Correction) == [e.Correction(HEARD, MISHEARD)]


def test_loop_rejoins_the_corrected_turn():
    story = Story().with_second_pass(better, takes_s=0.6).say(MISHEARD, sentence_end=0.999).quiet(0.4)
    story.reply().quiet(0.5).say("And of Spain?").quiet(3)
    assert story.turns[-1] == f"{HEARD} And of Spain?"


@pytest.mark.parametrize(("revise", "speculations"), [(better, 2), (str.lower, 1)])
def test_a_speculation_starts_again_only_if_the_meaning_differs(revise, speculations):
    story = Story(endpoint_ms=2000).with_second_pass(revise).say(MISHEARD).quiet(4)
    assert (len(story.all(e.Speculate)), story.turns) == (speculations, [revise(MISHEARD)])


@given(st.lists(st.floats(0.05, 3), min_size=1, max_size=6), st.floats(0.03, 2))
def test_listen_delivers_every_word_once_and_revised_wherever_the_pauses_fall(pauses, takes_s):
    story = listen(takes_s=takes_s)
    for number, pause_s in enumerate(pauses):
        story.say(f"Prance item{number}").quiet(pause_s)
    said = " ".join(f"France item{number}" for number in range(len(pauses)))
    assert " ".join(story.quiet(8).turns) == said
