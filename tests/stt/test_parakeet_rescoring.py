"""Parakeet's scores for other readings, on a stand-in whose every frame is one letter or a blank."""

import math

import numpy as np
import pytest

from talk.stt.parakeet.model import JointScores, Prediction
from talk.stt.parakeet.rescoring import score_readings
from talk.stt.parakeet.search import greedy_search

LETTERS = "abc"
NEVER = 1e-9


class Spelling:
    """Takes each frame for the probabilities of the letters and the blank, and always moves on by one."""

    blank = len(LETTERS)
    durations = (0, 1)
    most_tokens_per_frame = 5
    start = Prediction(np.zeros((1, 1)), {})

    def predict(self, tokens, state):
        return Prediction(np.zeros((len(tokens), 1)), state)

    def join(self, encoded, predicted):
        return JointScores(np.log([encoded + NEVER]), np.log([[NEVER, 1]]))

    def tokenize(self, text):
        return [LETTERS.index(letter) for letter in text]


A = [1, 0, 0, 0]
B_OR_C = [0, 0.8, 0.2, 0]
BLANK = [0, 0, 0, 1]


def odds(frames, heard, other, are_whole=True):
    model = Spelling()
    encoded = np.array(frames)
    scores = score_readings(model, encoded, list(greedy_search(model, encoded)), [heard, other], are_whole)
    return math.exp(scores[1] - scores[0])


def test_a_reading_is_as_likely_as_its_letters_across_any_blanks():
    assert odds([A, BLANK, BLANK, B_OR_C, BLANK, A], "aba", "aca") == pytest.approx(0.25, abs=0.001)


def test_a_reading_must_cover_the_speech_to_its_end():
    frames = [A, B_OR_C, A]
    assert odds(frames, "aba", "ac") < 0.001
    assert odds(frames, "ab", "ac", are_whole=False) == pytest.approx(0.25, abs=0.001)


def test_a_reading_longer_than_the_speech_loses():
    assert odds([A], "a", "abcabc") < 0.001
