import numpy as np
from pytest import approx

from talk.audio.capture.vad import VoiceActivityDetector
from talk.audio.files import read_audio
from talk.audio.samples import FRAME, RATE
from talk.settings import Settings


def test_a_word_is_heard_as_well_however_often_it_is_repeated(clip):
    word = np.pad(read_audio(clip("Correct."), RATE), 2 * RATE)
    noise = np.random.default_rng(0).normal(0, 0.001, len(word))
    frames = (word + noise).astype("f")[: len(word) // FRAME * FRAME].reshape(-1, FRAME)
    detector = VoiceActivityDetector(Settings.vad_threshold)

    def probabilities():
        return [detector.probability for frame in frames if detector.voiced(frame)]

    _, second, *_, last = (probabilities() for _ in range(8))
    assert len(second) > 3
    assert last == approx(second, abs=1e-4)
