import pytest
from pytest import approx

from talk.turn import events as e
from talk.turn.timing import Timing
from tests.support.policy_story import Story

LISTEN = Timing.for_listen


@pytest.mark.parametrize(
    ("text", "settings", "seconds"),
    [
        ("Run the tests again.", {}, 0.25),
        ("The sky looks grey.", {}, 0.64),
        ("It went on " + "and on " * 15 + "all day.", {}, 0.8),
        ("The sky looks grey.", {"endpoint_ms": 800}, 0.8),
        ("Send a message to", {}, 2.5),
        ("Set a timer.", {}, 2.5),
        ("The sky looks grey.", {"endpoint_ms": 500}, 0.5),
        ("The sky looks grey.", {"endpoint_ms": 0}, 2.5),
        ("Run the tests again.", {"endpoint_ms": 0}, 0.25),
        ("The sky looks grey.", {"pace": "patient"}, 1.024),
        ("Send a message to", {"pace": "quick"}, 1.75),
        ("Run the tests again.", {"lang": "es"}, 0.8),
        ("Run the tests again.", {"lang": "es", "tone": 0.99}, 0.8),
        ("The sky looks grey.", {"tone": 0.99}, 0.525),
        ("Vendor these two libraries.", {}, 0.25),
        ("Please spin up a test server.", {}, 0.25),
        ("Vendor these two libraries.", {"timing": LISTEN}, 1.2),
        ("Send a message to", {"tone": 0.99}, 2.5),
        ("Run the tests again.", {"tone": 0.01}, 0.8),
        ("Run the tests again.", {"timing": LISTEN}, 0.7),
        ("The sky looks grey.", {"timing": LISTEN, "tone": 0.99}, 1.2),
        ("Run the tests again.", {"timing": LISTEN, "endpoint_ms": 2000}, 2.0),
        ("It went on " + "and on " * 15 + "all day.", {"timing": LISTEN}, 1.75),
    ],
)
def test_the_wait_fits_the_evidence(text, settings, seconds):
    story = Story(**settings).say(text).quiet(5)
    assert story.turns == [text]
    assert story.waited == approx(seconds, abs=0.04)


def test_a_hesitation_does_not_split_the_turn():
    assert Story().say("Send a message to").quiet(1.5).say("Sarah.").quiet(1).turns == ["Send a message to Sarah."]


def test_listen_joins_two_whole_sentences():
    story = Story(LISTEN).say("Open the file.").quiet(0.6).say("Fix the typo.").quiet(2)
    assert story.turns == ["Open the file. Fix the typo."]


def test_a_slow_recognizer_delays_the_turn_and_loses_no_word():
    story = Story()
    story.recognition_s = 3
    assert story.say("Run the tests and show me the log.").quiet(2).turns == []
    assert story.quiet(2).turns == ["Run the tests and show me the log."]


def test_speculation_starts_in_the_pause_and_is_dropped_when_speech_goes_on():
    story = Story().say("It is slow").quiet(0.4).say("on phones.").quiet(1)
    assert story.all(e.Speculate | e.Abandon) == [
        e.Speculate("It is slow"),
        e.Abandon(),
        e.Speculate("It is slow on phones."),
    ]


@pytest.mark.parametrize("settings", [{"speculate_ms": 0}, {"timing": LISTEN}])
def test_no_speculation_where_it_is_off(settings):
    assert Story(**settings).say("It is slow.").quiet(2).all(e.Speculate) == []


def test_noise_is_no_turn_but_an_unclear_word_is():
    assert Story().sound(0.06).quiet(2).all(e.Transcribe | e.EndTurn) == []
    assert Story().say("Huff!", confidence=0.2, probability=0.8).quiet(3).turns == []
    assert Story().say("Nine.", confidence=0.2).quiet(3).turns == ["Nine."]


def test_an_end_phrase_holds_the_turn_open():
    story = Story(LISTEN, end_phrase="over").say("Run the tests.").quiet(30)
    assert story.turns == []
    assert story.say("Then deploy, over.").quiet(1).turns == ["Run the tests. Then deploy"]


def test_a_forgotten_end_phrase_loses_nothing():
    assert Story(LISTEN, end_phrase="over", idle_timeout_s=20).say("Run it.").quiet(21).turns == ["Run it."]


def test_push_to_talk_replaces_detection():
    story = Story(push_to_talk=True).sound(2).quiet(3).tell(e.Pressed()).say("Run the tests.").quiet(5).say("Add the")
    assert story.turns == []
    assert story.tell(e.Pressed()).quiet(0.3).turns == ["Run the tests. Add the"]


def test_push_to_talk_with_nothing_said_is_no_turn():
    story = Story(push_to_talk=True).tell(e.Pressed()).quiet(1).tell(e.Pressed()).quiet(1)
    assert (story.turns, story.policy.idle) == ([], True)


def test_a_stop_phrase_ends_the_session_even_without_the_end_phrase():
    (turn,) = Story(end_phrase="over").say("Stop talking.").quiet(2).all(e.EndTurn)
    assert (turn.text, turn.ends_session) == ("", True)


def test_the_idle_timeout_counts_from_the_end_of_the_reply_and_ignores_noise():
    story = Story(idle_timeout_s=10).reply("Hello.").quiet(20).tell(e.ReplyEnded()).quiet(5).sound(0.5).quiet(4)
    assert story.all(e.TimedOut) == []
    assert story.quiet(1).all(e.TimedOut) == [e.TimedOut()]
    assert Story(idle_timeout_s=0).quiet(100).all(e.TimedOut) == []


def test_the_chat_judge_can_find_a_detail_missing():
    story = Story(consults=True).say("Send a message to say hello.").quiet(0.4)
    (asked,) = story.all(e.Consult)
    assert (asked.verdict.candidates, story.turns) == (("say hello",), [])
    assert story.tell(e.Opinion(asked.text, False)).quiet(3).waited == approx(2.5, abs=0.04)


def test_the_chat_judge_has_one_call_in_flight_and_its_stale_answers_are_dropped():
    story = Story(consults=True).say("Send a message to Sam").quiet(0.3).say("and Kim").quiet(0.3)
    (first,) = story.all(e.Consult)
    story.tell(e.Opinion(first.text, False))
    assert story.all(e.Consult)[-1].text == "Send a message to Sam and Kim"
    assert story.tell(e.Opinion("Send a message to Sam and Kim", True)).turns == ["Send a message to Sam and Kim"]
