"""Which differences between two transcripts call for another answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.text.meaning import same_meaning


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("What's the time?", "Um, what is time."),
        ("Set a timer for 5 minutes.", "set the timer for five minutes"),
        ("I don't want the the set-up.", "I do not want the setup."),
    ],
)
def test_the_same(one, other):
    assert same_meaning(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("I can go.", "I can't go."), ("Wait 1.5 hours.", "Wait 15 hours."), ("Dial 5 5.", "Dial 5."), ("Yes", "")],
)
def test_different(one, other):
    assert not same_meaning(one, other)


@given(st.text(max_size=60), st.sampled_from(["not", "seven", "Paris"]))
def test_punctuation_never_matters_and_another_word_always_does(text, word):
    assert same_meaning(text, f"Um, {text} !")
    assert not same_meaning(f"{text} so", f"{text} so {word}")


@pytest.mark.parametrize(("one", "other"), [("Set it to -5.", "Set it to 5."), ("Use C++.", "Use C#."), ("5%", "$5")])
def test_a_sign_changes_the_meaning(one, other):
    assert not same_meaning(one, other)
