"""The spectrogram that Parakeet listens to."""

import numpy as np

from talk.audio.mel import HOP, WINDOW_SAMPLES, mel_filters
from talk.audio.samples import Samples

FFT_SIZE = 512
PRE_EMPHASIS = np.float32(0.97)
LEAST_POWER = 2**-24
LEAST_DEVIATION = 1e-5
_HANN = np.hanning(WINDOW_SAMPLES).astype(np.float32)


def spectrogram(audio: Samples, bands: int) -> Samples:
    """Returns log-mel levels of the shape (frames, bands). Each band has a mean of 0 and a deviation of 1."""
    frames = max(len(audio) // HOP, 2)
    emphasized = np.append(audio[:1], audio[1:] - PRE_EMPHASIS * audio[:-1])
    centred = np.pad(emphasized, (WINDOW_SAMPLES // 2, WINDOW_SAMPLES))
    windows = np.lib.stride_tricks.sliding_window_view(centred, WINDOW_SAMPLES)[::HOP][:frames]
    power = np.abs(np.fft.rfft(windows * _HANN, FFT_SIZE)) ** 2
    level = np.log(power @ mel_filters(bands, FFT_SIZE).T + LEAST_POWER)
    deviation = level.std(axis=0, ddof=1) + LEAST_DEVIATION
    return np.asarray((level - level.mean(axis=0)) / deviation, np.float32)
