import numpy as np
import pytest

from talk.audio.capture.vad import VoiceActivityDetector
from talk.audio.files import read_audio
from talk.audio.samples import FRAME, RATE
from talk.settings import Settings


@pytest.mark.parametrize("text", ["Correct.", "Yes.", "No."])
def test_a_word_is_heard_as_well_however_often_it_is_repeated(text, clip):
    word = np.pad(read_audio(clip(text), RATE), 2 * RATE)
    noise = np.random.default_rng(0).normal(0, 0.001, len(word))
    frames = (word + noise).astype("f")[: len(word) // FRAME * FRAME].reshape(-1, FRAME)
    detector = VoiceActivityDetector(Settings.vad_threshold)
    voiced_frames = [sum(map(detector.voiced, frames)) for _ in range(12)]
    assert voiced_frames[0] > 3
    assert voiced_frames[1:] == [voiced_frames[1]] * 11
