"""The log-mel spectrogram that Whisper and Smart Turn listen to."""

from functools import cache

import numpy as np
import numpy.typing as npt

from talk.audio.samples import RATE, Samples

WINDOW, HOP = 400, 160
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)


def log_mel(audio: Samples, frames: int, bands: int = 80) -> npt.NDArray[np.float32]:
    """Shape (1, bands, frames); the audio is followed by as much silence as that takes."""
    padded = np.pad(np.pad(audio, (0, WINDOW)), WINDOW // 2, "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP][:frames]
    power = np.abs(np.fft.rfft(windows * _HANN)) ** 2
    level = np.full((bands, frames), -10, np.float32)
    level[:, : len(power)] = np.log10(np.maximum(_filters(bands) @ power.T, 1e-10))
    return np.asarray((np.maximum(level, level.max() - 8)[None] + 4) / 4, np.float32)


@cache
def _filters(bands: int) -> npt.NDArray[np.float32]:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz (15 mel) and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins = np.fft.rfftfreq(WINDOW, 1 / RATE)
    triangles = [np.interp(bins, edges[n : n + 3], [0, 2 / (edges[n + 2] - edges[n]), 0]) for n in range(bands)]
    return np.array(triangles, np.float32)
