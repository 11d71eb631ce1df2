"""Repeated digits and times of day."""

import re

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.stt.logits import moved_scores
from talk.stt.whisper.numerals import DIGIT_WORDS, HeardWord, mended
from talk.text.clock_times import with_colons
from talk.text.words import words
from tests.support.commands import run


def heard(path):
    return run("listen", "--file", path).stdout


def digits(text):
    return re.sub(r"\D", "", "".join(DIGIT_WORDS.get(word, word) for word in words(text)))


def test_as_many_digits_as_were_said(clip):
    assert digits(heard(clip("The code is zero zero zero seven."))) == "0007"
    for count in (4, 6):
        soundfile.write("a.wav", np.tile(np.pad(read_audio(clip("Nine."), RATE), (0, 2400)), count), RATE)
        assert digits(heard("a.wav")) == "9" * count


def test_a_time_cannot_be_taken_for_a_number(clip):
    assert re.search("10:30|ten.thirty", heard(clip("Let's meet at ten thirty.")))
    assert re.search("9:05|(?i:nine o)", heard(clip("Nine oh five in the morning.")))


def spelled(text):
    return lambda: [HeardWord(word, 0.4 * index) for index, word in enumerate(text.split())]


@pytest.mark.parametrize(
    ("written", "said", "right"),
    [
        ("Use 007 and 55555.", "use zero zero zero seven and five five five five", "Use 0007 and 5555."),
        ("Port 80000", "port eight zero zero zero", "Port 8000"),
        ("Send 50000.", "send fifty thousand", "Send 50000."),
        ("Run chmod 777.", "run chmod seven seven seven", "Run chmod 777."),
        ("It has 111 lines.", "it has one hundred eleven lines", "It has 111 lines."),
        ("Agent 007", "agent double oh seven", "Agent 007"),
        ("1030", "ten thirty", "Ten thirty"),
        ("Set an alarm for 645.", "set an alarm for six forty five", "Set an alarm for six forty five."),
        ("It stops at 905.", "it stops at nine hundred and five", "It stops at 905."),
        ("It stops at 3.14.", "it stops at three point fourteen", "It stops at 3.14."),
    ],
)
def test_a_numeral_follows_the_words_that_were_said(written, said, right):
    assert mended(written, spelled(said)) == right


@pytest.mark.parametrize(
    "text",
    [
        "Use port 8000.",
        "It gives a 404.",
        "Go to line 1030.",
        "Python 3.14 by 2030.",
        "We moved to Python 3.12 yesterday.",
    ],
)
def test_an_ordinary_numeral_costs_no_second_decoding(text):
    assert with_colons(mended(text, spell_out=pytest.fail)) == text


def test_a_numeral_before_a_part_of_the_day_gets_a_colon():
    assert with_colons("At 905 in the morning, 10.30pm or 2-15 p.m.") == "At 9:05 in the morning, 10:30pm or 2:15 p.m."
    assert with_colons("It draws 250 amps for $1.20 at night.") == "It draws 250 amps for $1.20 at night."


@given(st.lists(st.sampled_from(["at", "0", "00", "111", "9.05", "One", "one", ",", "pm", "1230"])), st.data())
def test_mending_any_text_keeps_its_other_words(tokens, data):
    words_heard = st.builds(HeardWord, st.sampled_from(["one", "zero", "x"]), st.none() | st.floats(0, 9))
    result = mended(" ".join(tokens), lambda: data.draw(st.lists(words_heard)))
    assert [words(result).count(each) for each in ("at", "pm")] == [tokens.count(each) for each in ("at", "pm")]


def test_doubt_stays_with_its_word_when_a_numeral_is_spelled_out():
    text = "At 905 run pie test"
    mended = "At nine oh five run pie test"
    scores = [-2.0 if index == text.index("pie") else 0.0 for index in range(len(text))]
    assert moved_scores(scores, text, mended).index(-2.0) == mended.index("pie")
