"""What the keyboard does to a spoken turn."""

from talk.turn import events as e
from tests.support.policy_story import Story


def test_enter_sends_without_the_pause_but_with_the_last_word():
    story = Story().say("open the").tell(e.Sent()).quiet(0.3)
    assert [(turn.text, turn.closed_by) for turn in story.all(e.EndTurn)] == [("open the", "key")]


def test_a_sent_turn_ends_though_the_voice_goes_on():
    assert Story().say("one two").tell(e.Sent()).sound(0.5).turns == ["one two"]


def test_enter_with_nothing_said_does_nothing():
    assert Story().tell(e.Sent()).say("open the").quiet(1).turns == []


def test_typing_drops_the_spoken_turn_and_suspends_endpointing():
    story = Story(idle_timeout_s=5).say("the build is broken").quiet(0.4).tell(e.Typing(True))
    assert [len(story.all(kind)) for kind in (e.Speculate, e.Abandon, e.Discard)] == [1, 1, 1]
    story.sound(1).quiet(10)
    assert (len(story.all(e.Begin)), story.turns, story.all(e.TimedOut)) == (1, [], [])
    assert story.tell(e.Typing(False)).say("run the tests").quiet(1).turns == ["run the tests"]


def test_the_talk_key_holds_a_turn_open_without_push_to_talk_mode():
    story = Story().reply("it was").tell(e.Pressed()).say("run the tests").quiet(5)
    assert (story.floor, story.turns) == (["Interrupt"], [])
    assert story.tell(e.Pressed()).turns == ["run the tests"]


def test_an_announcement_does_not_rejoin_a_bare_stop():
    story = Story().say("stop").quiet(2).reply("your").say("run the tests").quiet(1)
    assert story.turns == ["stop", "run the tests"]
