"""The waits adapt to the person, within bounds and both ways."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from talk.paths import runtime_folder
from talk.session.patience_file import FILE_NAME, load_patience, store_patience
from talk.turn import events as e
from talk.turn.patience import GROWTH, LEAST, MOST
from talk.turn.timing import Timing
from tests.support.policy_story import Story

STATEMENT = "The sky looks grey."


def factors(story):
    return [adapted.patience for adapted in story.all(e.Adapted)]


@pytest.mark.parametrize("timing", [Timing.for_loop, Timing.for_listen])
def test_someone_who_goes_on_is_given_longer_until_they_are_no_longer_cut(timing):
    story = Story(timing)
    pause_s = 1.25 * story.say(STATEMENT).quiet(5).waited
    for _ in range(6):
        story.say(STATEMENT).quiet(pause_s).say(STATEMENT).quiet(5)
    assert story.turns[1:3] == [STATEMENT, STATEMENT]
    assert f"{STATEMENT} {STATEMENT}" in story.turns


def test_a_run_of_clean_endings_shortens_the_wait():
    story = Story(patience=1.3)
    for _ in range(30):
        story.say(STATEMENT).quiet(4)
    first, *_, last = story.all(e.EndTurn)
    assert last.quiet_s / first.quiet_s == approx(LEAST / 1.3, abs=0.05)


def test_a_turn_that_is_taken_back_counts():
    story = Story().say(STATEMENT).quiet(1).reply("It").say("Over the hills.").quiet(1)
    assert story.all(e.Interrupt) == [e.Interrupt(rejoins=True)]
    assert factors(story) == [approx(GROWTH)]


@pytest.mark.parametrize(
    "follow",
    [
        lambda story: story.sound(0.3),
        lambda story: story.say("Okay."),
        lambda story: story.say("No, stop."),
        lambda story: story.reply("Yes.").tell(e.ReplyEnded()).say("Will it rain?"),
        lambda story: story.reply("It does look like rain.").say("Shut the window then."),
        lambda story: story.quiet(3).say("Will it rain?"),
    ],
    ids=["noise", "murmur", "stop", "after the reply", "interruption", "much later"],
)
def test_what_is_no_continuation(follow):
    story = follow(Story().say(STATEMENT).quiet(1)).quiet(5)
    assert factors(story)
    assert max(factors(story)) < 1


def test_nothing_is_learned_while_the_microphone_is_closed():
    assert factors(Story(Timing.for_listen).say(STATEMENT).quiet(1.3).tell(e.MicrophoneClosed()).quiet(5)) == []


def test_a_wait_that_the_user_has_set_stays():
    story = Story(endpoint_ms=800, patience=1.5).say(STATEMENT).quiet(1).say(STATEMENT).quiet(5)
    assert (factors(story), story.waited) == ([], approx(0.8, abs=0.04))


@given(st.floats(0, 5), st.lists(st.floats(0.1, 4), max_size=12))
def test_the_factor_stays_within_bounds_and_no_word_is_lost(patience, pauses):
    story = Story(patience=patience)
    for pause_s in pauses:
        story.say("Grey sky.").quiet(pause_s)
    story.quiet(5)
    assert all(LEAST <= factor <= MOST for factor in factors(story))
    assert " ".join(story.turns) == " ".join(["Grey sky."] * len(pauses))


def test_the_factor_is_kept_for_the_next_command_and_a_bad_file_is_passed_over():
    path = runtime_folder() / FILE_NAME
    store_patience(1.25)
    assert load_patience() == 1.25
    for content in (b"", b"nan", b"\xff\xfe\x00", b"1" * 1000):
        path.write_bytes(content)
        assert load_patience() == 1
