import numpy as np
from pytest import approx

from talk.audio.comfort_noise import NOISE_SAMPLES, with_comfort_noise
from talk.audio.samples import RATE, rms

SPEECH = (0.1 * np.sin(np.arange(RATE) * 0.3)).astype("f")


def added(audio):
    prolonged = with_comfort_noise(audio)
    assert np.array_equal(prolonged[:-NOISE_SAMPLES], audio)
    return prolonged[-NOISE_SAMPLES:]


def test_the_noise_is_as_loud_and_as_dull_as_the_background():
    rumble = np.convolve(np.random.default_rng(1).normal(0, 0.003, RATE // 2), np.ones(8), "same").astype("f")
    noise = added(np.concatenate([rumble, SPEECH]))
    assert rms(noise) == approx(rms(rumble), rel=0.3)
    assert rms(np.diff(noise)) < 0.7 * rms(noise)


def test_speech_behind_a_gate_gets_a_faint_noise():
    assert 0 < rms(added(np.pad(SPEECH, (RATE // 2, 0)))) < 0.02 * rms(SPEECH)
