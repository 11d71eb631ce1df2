"""A linear model of the way from speaker to microphone, fitted to the last seconds of playback.

Subtracting its prediction leaves the user's voice untouched, which a suppressor such as AEC3 does not.
"""

import math

import numpy as np
from numpy.fft import rfft

from talk.audio.capture.echo_path_search import refined
from talk.audio.samples import FRAME, RATE, Samples, levels, rms, silence, waveform

SPAN_FRAMES = 20  # 640 ms: the devices' buffers, the way through the air and the room's ring
FITTED_FRAMES = 76
TAPS, FITTED = SPAN_FRAMES * FRAME, FITTED_FRAMES * FRAME
SIZE = TAPS + FITTED
SHORT = 24 * FRAME  # the transform for a prediction
QUICK_SIZES = 8 * FRAME  # its multiples have small factors, and so quick transforms
FIRST_ROUNDS = 2
STEPS = 4  # of conjugate gradients in each fit, which starts from the one before
TAP_VARIANCE = 1e-3  # the prior that keeps each tap where it is, unless there is evidence for moving it
DOUBTED = 0.01
_BY_AGE = np.geomspace(0.1, 1, FITTED_FRAMES, dtype=np.float32)


class EchoPath:
    def __init__(self) -> None:
        self._played = silence(SIZE)
        self._heard = silence(FITTED)
        self._trust = silence(FITTED_FRAMES)
        self._filled = 0
        self._response = silence(TAPS)
        self._spectrum = rfft(self._response, SHORT)

    def remember(self, played: Samples, heard: Samples) -> None:
        self._played = np.concatenate([self._played[FRAME:], played])
        self._heard = np.concatenate([self._heard[FRAME:], heard])
        self._trust = np.append(self._trust[1:], np.float32(1))
        self._filled = min(self._filled + FRAME, FITTED)

    def predict(self) -> Samples:
        """The echo expected in the frame before the latest, in the latest and in the next."""
        return waveform(rfft(self._played[FRAME - SHORT :], SHORT) * self._spectrum)[-3 * FRAME :].reshape(3, FRAME)

    def doubt(self, frames_ago: int) -> None:
        """It seems to hold the user's voice. It still counts a little, in case it is the echo that has changed."""
        self._trust[-1 - frames_ago] = DOUBTED

    def delay_s(self) -> float | None:
        """When the strongest echo arrives, if one stands out."""
        size = np.abs(self._response)
        return int(size.argmax()) / RATE if size.max() > 12 * rms(size) else None

    def heard_levels(self) -> Samples:
        return levels(self._heard[-self._filled :])

    def first_fit(self) -> tuple[Samples, Samples]:
        """For when little has been played. Gives the remembered frames, and the echo that it finds in each."""
        count = math.ceil((TAPS + self._filled) / QUICK_SIZES) * QUICK_SIZES
        played, heard = self._played[-count:], self._heard[TAPS - count :]
        for _ in range(FIRST_ROUNDS):
            self._response = refined(self._response, played, heard)
        self._spectrum = rfft(self._response, SHORT)
        echo = waveform(rfft(played) * rfft(self._response, count))
        return heard[-self._filled :].reshape(-1, FRAME), echo[-self._filled :].reshape(-1, FRAME)

    def fit(self) -> Samples:
        """Improve the model by weighted least squares. Returns the level that it leaves in each remembered frame."""
        played = rfft(self._played)

        def echo_of(response: Samples) -> Samples:
            return waveform(played * rfft(response, SIZE))[TAPS:]

        error = self._heard - echo_of(self._response)
        # Frames that the model explains badly may hold a noise of the room's, and count for less.
        left = levels(error)
        usual_left, usual_heard = (np.sqrt(np.average(x**2, weights=self._trust)) for x in (left, levels(self._heard)))
        weights = np.repeat(_BY_AGE * self._trust / (left + 2 * usual_left + 0.1 * usual_heard + 3e-4) ** 2, FRAME)
        power = np.convolve(np.abs(played) ** 2, np.ones(24, np.float32), "same")
        whitening = 1 / (power + 0.3 * power.mean() + 1e-12)
        before = self._response.copy()
        direction, last_slope = silence(TAPS), np.inf
        for _ in range(STEPS):
            pull = waveform(played.conj() * rfft(np.concatenate([silence(TAPS), weights * error])))[:TAPS]
            gradient = pull - (self._response - before) / TAP_VARIANCE
            whitened = waveform(whitening * rfft(gradient, SIZE))[:TAPS]
            slope = float(gradient @ whitened)
            if slope < 1e-12:
                break
            direction = whitened + slope / last_slope * direction
            change = echo_of(direction)
            step = slope / (change @ (weights * change) + direction @ direction / TAP_VARIANCE)
            self._response += step * direction
            error -= step * change
            last_slope = slope
        self._spectrum = rfft(self._response, SHORT)
        return levels(error[-self._filled :])
