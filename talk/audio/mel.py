"""The log-mel spectrogram that Whisper and Smart Turn listen to, and the filter bank behind it."""

from functools import cache

import numpy as np
import numpy.typing as npt

from talk.audio.samples import RATE, Samples

WINDOW_SAMPLES = 400
HOP = 160  # the samples from one frame to the next
SILENCE_LEVEL = -10  # levels are log10 of power
DYNAMIC_RANGE = 8  # below the loudest level
# Slaney's mel scale is linear up to a knee, and logarithmic above it.
KNEE_HZ = 1000
KNEE_MEL = 15
_HANN = np.hanning(WINDOW_SAMPLES + 1)[:-1].astype(np.float32)


def log_mel(audio: Samples, frames: int, bands: int = 80) -> npt.NDArray[np.float32]:
    """Returns a spectrogram of shape (1, bands, frames). The audio is followed by as much silence as that takes."""
    with_silence = np.pad(audio, (0, WINDOW_SAMPLES))
    centred = np.pad(with_silence, WINDOW_SAMPLES // 2, "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(centred, WINDOW_SAMPLES)[::HOP][:frames]
    power = np.abs(np.fft.rfft(windows * _HANN)) ** 2
    level = np.full((bands, frames), SILENCE_LEVEL, np.float32)
    level[:, : len(power)] = np.log10(np.maximum(mel_filters(bands) @ power.T, 10.0**SILENCE_LEVEL))
    level = np.maximum(level, level.max() - DYNAMIC_RANGE)
    return np.asarray((level[None] + 4) / 4, np.float32)  # the scale on which the models were trained


@cache
def mel_filters(bands: int, fft_size: int = WINDOW_SAMPLES) -> npt.NDArray[np.float32]:
    """Returns the filter bank: triangles of equal area, evenly spaced on Slaney's scale."""
    log_step = np.log(6.4) / 27  # of one mel, above the knee
    nyquist_mel = KNEE_MEL + np.log(RATE / 2 / KNEE_HZ) / log_step
    mels = np.linspace(0, nyquist_mel, bands + 2)
    edges_hz = np.where(mels < KNEE_MEL, mels * 200 / 3, KNEE_HZ * np.exp(log_step * (mels - KNEE_MEL)))
    bins_hz = np.fft.rfftfreq(fft_size, 1 / RATE)
    triangles = []
    for band in range(bands):
        low, centre, high = edges_hz[band : band + 3]
        triangles.append(np.interp(bins_hz, [low, centre, high], [0, 2 / (high - low), 0]))
    return np.array(triangles, np.float32)
