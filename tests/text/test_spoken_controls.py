"""Which words are a spoken control, and which open with the wake phrase."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.text.control_words import CONTROLS
from talk.text.spoken_controls import SpokenControls
from talk.text.wake_phrase import after_wake_phrase

BUILT_IN = SpokenControls()
PHRASES = [(name, phrase) for name, phrases in CONTROLS.items() for phrase in phrases]


@given(st.sampled_from(PHRASES), st.sampled_from(["", "Okay, ", "Hold on, ", "Um, could you "]), st.booleans())
def test_each_phrase_counts_alone_or_with_a_lead_in_and_never_within_an_instruction(control, lead_in, is_polite):
    name, phrase = control
    assert BUILT_IN.find(f"{lead_in}{phrase}{', please' * is_polite}.") == name
    assert BUILT_IN.find(f"Make the thread {phrase}.") is None
    assert BUILT_IN.find(f"{phrase} after the tests.") is None


@pytest.mark.parametrize("text", ["Muted.", "Viewed.", "Moot.", "Ship that.", "Stop.", "Skip the tests.", ""])
def test_near_misses_are_ordinary_words(text):
    assert BUILT_IN.find(text) is None


@pytest.mark.parametrize(
    ("text", "question", "control"),
    [
        ("Skip.", "Fix it or skip?", None),
        ("Faster.", "What shall I improve?", None),
        ("Mute.", "Shall I mute the alert or delete it?", None),
        ("Speak faster.", "What shall I improve?", "faster"),
        ("Louder.", "Shall I commit?", "louder"),
    ],
)
def test_a_word_that_can_be_an_answer_is_one_after_a_question(text, question, control):
    assert BUILT_IN.find(text, question) == control


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Run the tests. Delete the cache. Scratch that.", "Run the tests."),
        ("Delete the cache. No, scratch that. Run the tests.", "Run the tests."),
        ("Delete the cache, scratch that.", ""),
        ("Scratch that. Use Redis.", "Scratch that. Use Redis."),
        ("Do not scratch that file.", "Do not scratch that file."),
    ],
)
def test_scratch_that_within_a_turn(text, kept):
    assert BUILT_IN.without_scratched(text) == kept


@given(st.text(max_size=200))
def test_any_text_can_be_searched_and_only_loses_words_to_a_scratch(text):
    assert BUILT_IN.find(text) in (None, *CONTROLS)
    assert BUILT_IN.without_scratched(text) == text
    assert after_wake_phrase(f"Computer, check {text}", "computer").lower().startswith("check")


@pytest.mark.parametrize(
    ("phrase", "text", "rest"),
    [
        ("computer", "Computer, run the tests.", "Run the tests."),
        ("computer", "Hey computer.", ""),
        ("hey Jarvis", "Hey, Jar Vis. src/a.py is broken.", "src/a.py is broken."),
        ("小助手", "小助手，你好", "你好"),
        ("computer", "My computer is slow.", None),
        ("computer", "Computers are slow.", None),
        ("computer", "Commit our changes.", None),
        ("computer", "Computer, .env is missing.", ".env is missing."),
        ("computer", "Hello computer - -5 is wrong.", "-5 is wrong."),
        ("!", "Run the tests.", None),
        ("Bo", "But why?", None),
    ],
)
def test_the_wake_phrase_opens_the_text(phrase, text, rest):
    assert after_wake_phrase(text, phrase) == rest
