"""Follows the echo as it slides in time, which it does whenever microphone and speaker have a clock each.

At 100 ppm it moves by a sample in 0.6 s, and a model that is one sample out leaves a third of a sound at 1 kHz.
"""

import numpy as np
from numpy.fft import irfft, rfft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from talk.audio.capture.spectra import NEGLIGIBLE, NOISE_RMS
from talk.audio.samples import FRAME, Samples, waveform

COMPARED_SAMPLES = 2 * FRAME
LONGEST_JUMP = FRAME // 2  # in samples, as are all lags here
OVERSAMPLING = 4  # of the correlation in which a jump is sought
JUMP_COHERENCE = 0.5  # that the sounds must have after a jump
JUMP_ADVANTAGE = 1.5  # of that coherence over the one without it
# The Kalman filter's variances, of the lag and of its growth in each frame. 100 ppm is 0.05 samples a frame.
FIRST_VARIANCES = (0.01, 0.05**2)
VARIANCES_PER_FRAME = (1e-4, 1e-7)
LOST_VARIANCE = 1  # of the lag, after some seconds without an echo; beyond it the drift is not extrapolated
SIGNIFICANT_SIGMAS = 2
CORRELATED_BINS = 8  # so many share one error, for the taper, the overlap and the model's own flaws
WHITENING_FLOOR = 100  # times the noise's power, so that faint bins do not count in a jump
LEAST_COHERENT_BINS = 20  # added to the divisor, so that a few bins cannot look coherent
MODEL_ERROR_SHARE = 0.003  # of the echo's power, which is left even at the right lag

_TAPER = np.hanning(COMPARED_SAMPLES).astype(np.float32)
_RADIANS = np.linspace(0, np.pi, COMPARED_SAMPLES // 2 + 1, dtype=np.float32)  # per sample, of each bin
_NEIGHBOURS = np.full(5, 0.2, np.float32)
_ADVANCE = np.array([[1.0, 1.0], [0.0, 1.0]])


class LagTracker:
    """A Kalman filter over how much later than the model's the echo comes, and how fast that grows."""

    def __init__(self) -> None:
        self.lag = 0.0
        self._drift = 0.0
        self._covariance = np.diag(FIRST_VARIANCES)

    def advance(self) -> None:
        """Moves on by a frame. A drift that may be mere error is not added, as it would pile up in a silence."""
        if self._covariance[0, 0] > LOST_VARIANCE:
            return
        if self._drift**2 > SIGNIFICANT_SIGMAS**2 * self._covariance[1, 1]:
            self.lag += self._drift
        self._covariance = _ADVANCE @ self._covariance @ _ADVANCE.T + np.diag(VARIANCES_PER_FRAME)

    def correct(self, heard: Samples, predicted: Samples) -> None:
        """Takes the latest COMPARED_SAMPLES of the microphone's sound, and of the echo as predicted with this lag."""
        mic, echo = rfft(np.vstack([heard, predicted]) * _TAPER)
        cross = mic * echo.conj()
        echo_power = np.abs(echo) ** 2
        noise_power = FRAME * NOISE_RMS**2
        if jump := _jump(cross, np.abs(mic) ** 2 + echo_power + WHITENING_FLOOR * noise_power):
            self.lag += jump
            self._covariance[0, 0] += 1 / OVERSAMPLING
            return
        # A small lag turns each bin's phase in proportion to its pitch. Bins that hold the user count for little.
        error_power = np.convolve(np.abs(mic - echo) ** 2, _NEIGHBOURS, "same")
        weights = 1 / (error_power + noise_power + MODEL_ERROR_SHARE * echo_power)
        information = float(weights * echo_power @ _RADIANS**2) + NEGLIGIBLE
        measured = -float(weights * cross.imag @ _RADIANS) / information
        gains = self._covariance[0] / (self._covariance[0, 0] + CORRELATED_BINS / information)
        self.lag += float(gains[0]) * measured
        self._drift += float(gains[1]) * measured
        self._covariance -= np.outer(gains, self._covariance[0])


def _jump(cross: NDArray[np.complex64], power: Samples) -> float:
    """Returns the lag at which the two sounds agree far better than they do now, or 0. A long silence leaves one."""
    whitened = 2 * cross / power
    size = OVERSAMPLING * COMPARED_SAMPLES
    coherence = irfft(whitened, size) * (size / 2) / (np.abs(whitened).sum() + LEAST_COHERENT_BINS)
    lags = np.arange(-LONGEST_JUMP * OVERSAMPLING, LONGEST_JUMP * OVERSAMPLING)
    best = lags[coherence[lags].argmax()]
    is_clear = coherence[best] > max(JUMP_COHERENCE, JUMP_ADVANTAGE * coherence[0])
    return float(best / OVERSAMPLING) if is_clear else 0.0


def delaying(lags: float | Samples, fft_size: int) -> NDArray[np.complex64]:
    """Returns the spectrum of a delay, or a row for each of several."""
    phases = np.multiply.outer(lags, np.linspace(0, -np.pi, fft_size // 2 + 1)).astype(np.float32)
    return np.asarray(np.cos(phases) + 1j * np.sin(phases), np.complex64)


def delayed_frames(samples: Samples, lags: Samples) -> Samples:
    """Returns the samples with each frame delayed by its own lag."""
    windows = sliding_window_view(np.pad(samples, LONGEST_JUMP), COMPARED_SAMPLES)[::FRAME]
    shifted = waveform(rfft(windows) * delaying(lags, COMPARED_SAMPLES))
    return shifted[:, LONGEST_JUMP:-LONGEST_JUMP].ravel()
