"""A linear model of the path from speaker to microphone, fitted to the last seconds of playback.

Subtracting its prediction leaves the user's voice untouched, which a suppressor such as AEC3 does not.
"""

import math

import numpy as np
from numpy.fft import rfft

from talk.audio.capture.echo_lag import COMPARED_SAMPLES, LagTracker, delayed_frames, delaying
from talk.audio.capture.echo_path_search import correlation, echo_of, refined
from talk.audio.capture.spectra import NEGLIGIBLE, NOISE_RMS
from talk.audio.samples import FRAME, RATE, Samples, levels, rms, silence, waveform

SPAN_FRAMES = 20  # 640 ms: the devices' buffers, the way through the air and the room's reverberation
TAPS = SPAN_FRAMES * FRAME
FITTED_FRAMES = 76
FITTED_SAMPLES = FITTED_FRAMES * FRAME
FIT_FFT_SIZE = TAPS + FITTED_SAMPLES
PREDICTION_FFT_SIZE = 24 * FRAME
FFT_SIZE_STEP = 8 * FRAME  # its multiples have small factors, and so quick transforms
FIRST_FIT_ROUNDS = 2
GRADIENT_STEPS = 4  # of conjugate gradients in each fit, which starts from the one before
TAP_VARIANCE = 1e-3  # the prior that keeps each tap where it is, unless there is evidence for moving it
DOUBTED_TRUST = 0.01
PEAK_TO_RMS = 12  # of a response in which an echo stands out
SMOOTHED_BINS = 24  # of the played spectrum, for whitening
WHITENING_FLOOR = 0.3  # of the mean power, so that empty bins are not boosted
CLIPPED_SHARE = 0.9  # of the microphone's highest sample, above which one may have been cut off
_WEIGHT_BY_AGE = np.geomspace(0.1, 1, FITTED_FRAMES, dtype=np.float32)


class EchoPath:
    """An impulse response, and the latest frames of played and heard sound to which it is fitted."""

    def __init__(self) -> None:
        self._played = silence(FIT_FFT_SIZE)
        self._heard = silence(FITTED_SAMPLES)
        self._trust = silence(FITTED_FRAMES)  # how much each frame counts in a fit
        self._lags = silence(FITTED_FRAMES)  # by which each frame's echo came later than the response has it
        self._tracker = LagTracker()
        self._remembered_samples = 0
        self._response = silence(TAPS)
        self._response_spectrum = rfft(self._response, PREDICTION_FFT_SIZE)

    def skip(self) -> None:
        """Lets a frame pass that holds no echo. The clocks drift meanwhile."""
        self._tracker.advance()

    def remember(self, played: Samples, heard: Samples) -> Samples:
        """Adds a frame of each sound, and forgets the oldest.

        Returns the echo expected in the frame before this one, in this one and in the next, a row for each.
        """
        self._played = np.concatenate([self._played[FRAME:], played])
        self._heard = np.concatenate([self._heard[FRAME:], heard])
        self._trust = np.append(self._trust[1:], np.float32(1))
        self._remembered_samples = min(self._remembered_samples + FRAME, FITTED_SAMPLES)

        recent = self._played[FRAME - PREDICTION_FFT_SIZE :]  # the transform pads it with a frame of silence
        echo_spectrum = rfft(recent, PREDICTION_FFT_SIZE) * self._response_spectrum

        def prediction() -> Samples:
            echo = waveform(echo_spectrum * delaying(self._tracker.lag, PREDICTION_FFT_SIZE))
            return self._clipped(echo[-3 * FRAME :])

        self._tracker.advance()
        self._tracker.correct(self._heard[-COMPARED_SAMPLES:], prediction()[:COMPARED_SAMPLES])
        self._lags = np.append(self._lags[1:], np.float32(self._tracker.lag))
        return prediction().reshape(3, FRAME)

    def doubt(self, frames_ago: int) -> None:
        """Marks a frame as likely to hold the user's voice. It still counts a little, in case the echo has changed."""
        self._trust[-1 - frames_ago] = DOUBTED_TRUST

    def delay_s(self) -> float | None:
        """Returns when the strongest echo arrives, if one stands out."""
        magnitudes = np.abs(self._response)
        if magnitudes.max() > PEAK_TO_RMS * rms(magnitudes):
            return int(magnitudes.argmax()) / RATE
        return None

    def heard_levels(self) -> Samples:
        """Returns the microphone's RMS in each remembered frame."""
        return levels(self._remembered(self._heard))

    def first_fit(self) -> tuple[Samples, Samples]:
        """Fits the model when little has been played. Returns the remembered frames, and the echo found in each."""
        fft_size = math.ceil((TAPS + self._remembered_samples) / FFT_SIZE_STEP) * FFT_SIZE_STEP
        played = self._played[-fft_size:]
        played_spectrum = rfft(played)
        count = fft_size - TAPS
        self._absorb_lag()
        for _ in range(FIRST_FIT_ROUNDS):
            target = self._target(echo_of(self._response, played_spectrum))
            self._response = refined(self._response, played, target)
        self._response_spectrum = rfft(self._response, PREDICTION_FFT_SIZE)
        echo = echo_of(self._response, played_spectrum)
        echoes = self._clipped(delayed_frames(echo, self._lags[-count // FRAME :]))
        return self._remembered(self._heard).reshape(-1, FRAME), self._remembered(echoes).reshape(-1, FRAME)

    def fit(self) -> Samples:
        """Improves the model by weighted least squares. Returns the RMS that it leaves in each remembered frame."""
        played_spectrum = rfft(self._played)
        self._absorb_lag()
        echo = echo_of(self._response, played_spectrum)
        error = self._target(echo) - echo
        weights = self._sample_weights(error)
        # The preconditioner evens out the pitches, so that each step goes further.
        power = np.convolve(np.abs(played_spectrum) ** 2, np.ones(SMOOTHED_BINS, np.float32), "same")
        whitening = 1 / (power + WHITENING_FLOOR * power.mean() + NEGLIGIBLE)
        prior_response = self._response.copy()
        direction = silence(TAPS)
        last_slope = np.inf
        for _ in range(GRADIENT_STEPS):
            pull_of_prior = (self._response - prior_response) / TAP_VARIANCE
            gradient = correlation(weights * error, played_spectrum, TAPS) - pull_of_prior
            whitened = waveform(whitening * rfft(gradient, FIT_FFT_SIZE))[:TAPS]
            slope = float(gradient @ whitened)
            if slope < NEGLIGIBLE:
                break
            direction = whitened + slope / last_slope * direction
            echo_change = echo_of(direction, played_spectrum)
            curvature = echo_change @ (weights * echo_change) + direction @ direction / TAP_VARIANCE
            step = slope / curvature
            self._response += step * direction
            error -= step * echo_change
            last_slope = slope
        self._response_spectrum = rfft(self._response, PREDICTION_FFT_SIZE)
        return levels(self._remembered(error))

    def _absorb_lag(self) -> None:
        """Moves the response to where the echo now is."""
        lag = self._tracker.lag
        self._response = waveform(self._response_spectrum * delaying(lag, PREDICTION_FFT_SIZE))[:TAPS]
        self._lags -= lag
        self._tracker.lag = 0.0

    def _target(self, echo: Samples) -> Samples:
        """Returns as much of the latest sound as `echo` spans, with the drift and the clipping undone.

        A clipped sample only tells that the sound was at least so loud, so a louder `echo` stands in for it.
        """
        heard = delayed_frames(self._heard[-len(echo) :], -self._lags[-len(echo) // FRAME :])
        is_clipped = np.abs(heard) > CLIPPED_SHARE * np.abs(self._heard).max()
        return np.where(is_clipped & (echo * np.sign(heard) > np.abs(heard)), echo, heard)

    def _clipped(self, echo: Samples) -> Samples:
        """Returns the echo cut off at the highest sample that the microphone has lately given."""
        peak = np.abs(self._heard).max()
        return echo.clip(-peak, peak)

    def _sample_weights(self, error: Samples) -> Samples:
        """Returns how much each heard sample counts in a fit.

        Old and doubted frames count for less. So do those that the model explains badly, as they may hold a noise.
        """
        error_levels = levels(error)
        usual_error = self._trusted_rms(error_levels)
        usual_heard = self._trusted_rms(levels(self._heard))
        # The floor keeps a frame that happens to fit well from outweighing the rest.
        expected_error = error_levels + 2 * usual_error + 0.1 * usual_heard + NOISE_RMS
        frame_weights: Samples = _WEIGHT_BY_AGE * self._trust / expected_error**2
        return np.repeat(frame_weights, FRAME)

    def _trusted_rms(self, frame_levels: Samples) -> np.float32:
        """Returns the RMS over all frames, each weighted by its trust."""
        return np.float32(np.sqrt(np.average(frame_levels**2, weights=self._trust)))

    def _remembered(self, samples: Samples) -> Samples:
        """Returns the end of the samples, as far back as there has been anything to remember."""
        return samples[-self._remembered_samples :]
