import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from talk.settings import Settings
from talk.turn import events as e
from talk.turn.end_of_turn import EVEN_SENTENCE_END, Verdict
from talk.turn.intents import IntentMatch
from talk.turn.timing import Timing
from tests.support.policy_story import Story

LISTEN = Timing.for_listen


SURE = 0.998  # that a sentence has ended
EVEN = EVEN_SENTENCE_END
DOUBTFUL = 0.3
STATEMENT = "The sky looks grey."
QUESTION = "Why is the sky grey?"
DICTATION = "It went on " + "and on " * 15 + "until dusk."


@pytest.mark.parametrize(
    ("text", "sentence_end", "settings", "seconds"),
    [
        (QUESTION, SURE, {}, 0.25),
        (STATEMENT, SURE, {}, 0.6),
        (STATEMENT, EVEN, {}, 0.6),
        (STATEMENT, DOUBTFUL, {}, 2.5),
        (STATEMENT, None, {}, 0.75),
        (DICTATION, SURE, {}, 0.6),
        ("Run the tests again.", None, {}, 0.25),
        ("Send a message to", None, {}, 2.5),
        ("Send a message to", SURE, {"tone": 0.99}, 2.5),
        ("Set a timer.", SURE, {}, 2.5),
        (STATEMENT, EVEN, {"endpoint_ms": 800}, 0.8),
        (STATEMENT, EVEN, {"endpoint_ms": 500}, 0.5),
        (STATEMENT, EVEN, {"endpoint_ms": 0}, 2.5),
        (QUESTION, SURE, {"endpoint_ms": 0}, 0.25),
        (STATEMENT, EVEN, {"pace": "patient"}, 0.96),
        ("Send a message to", None, {"pace": "quick"}, 1.75),
        ("Run the tests again.", None, {"lang": "es"}, 0.75),
        ("Hace un buen día.", SURE, {"lang": "es"}, 0.6),
        (STATEMENT, EVEN, {"timing": LISTEN, "tone": 0.9}, 0.8),
        (STATEMENT, EVEN, {"tone": 0.1}, 0.82),
        (STATEMENT, SURE, {"timing": LISTEN}, 0.65),
        (STATEMENT, EVEN, {"timing": LISTEN}, 1.0),
        (STATEMENT, DOUBTFUL, {"timing": LISTEN}, 2.5),
        (STATEMENT, SURE, {"timing": LISTEN, "endpoint_ms": 2000}, 2.0),
        (DICTATION, SURE, {"timing": LISTEN}, 0.85),
    ],
)
def test_the_wait_fits_the_evidence(text, sentence_end, settings, seconds):
    story = Story(**settings).say(text, sentence_end=sentence_end).quiet(5)
    assert story.turns == [text]
    assert story.waited == approx(seconds, abs=0.04)


@given(st.floats(-30, 30), st.floats(0, 600), st.sampled_from([Timing.for_loop, LISTEN]))
def test_the_wait_falls_smoothly_as_the_odds_rise(log_odds, talked_s, timing):
    verdicts = (Verdict(odds, IntentMatch()) for odds in (log_odds, log_odds + 0.01))
    longer, shorter = (timing(Settings()).wait_s(verdict, talked_s) for verdict in verdicts)
    assert 0 <= longer - shorter < 0.04


def test_a_request_for_time_keeps_the_turn_open_and_starts_no_reply():
    story = Story().say("Drop the table. Let me think.", sentence_end=SURE).quiet(25)
    assert story.all(e.EndTurn | e.Speculate) == []
    assert story.say("In the sandbox.").quiet(3).turns == ["Drop the table. Let me think. In the sandbox."]


def test_a_request_for_time_is_delivered_after_30_s():
    (turn,) = Story(LISTEN, idle_timeout_s=10).say("One moment.").quiet(31).all(e.EndTurn | e.TimedOut)
    assert (turn.text, turn.closed_by, turn.quiet_s) == ("One moment.", "thinking", approx(30, abs=0.04))


def test_a_key_sends_a_turn_that_asked_for_time():
    assert Story().say("Hold on.").quiet(2).tell(e.Sent()).quiet(0.1).turns == ["Hold on."]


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
    assert (asked.request.candidates, story.turns) == (("say hello",), [])
    assert story.tell(e.Opinion(asked.text, False)).quiet(3).waited == approx(2.5, abs=0.04)


def test_the_chat_judge_has_one_call_in_flight_and_its_stale_answers_are_dropped():
    story = Story(consults=True).say("Send a message to Sam").quiet(0.3).say("and Kim").quiet(0.3)
    (first,) = story.all(e.Consult)
    story.tell(e.Opinion(first.text, False))
    assert story.all(e.Consult)[-1].text == "Send a message to Sam and Kim"
    assert story.tell(e.Opinion("Send a message to Sam and Kim", True)).turns == ["Send a message to Sam and Kim"]
