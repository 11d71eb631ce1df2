"""Tells an echo from a voice by its harmonics, which are those of what was played however the room has changed it."""

import numpy as np
from numpy.fft import rfft

from talk.audio.capture.echo_path import SPAN_FRAMES
from talk.audio.capture.spectra import HOP_SAMPLES, NEGLIGIBLE
from talk.audio.samples import FRAME, Samples, silence

HARMONIC_BINS = slice(3, 160)  # up to 5 kHz
COMPRESSION = 0.25  # the power to which magnitudes are raised, so that faint harmonics count too
DECAY = 0.7  # of a frame's weight, with each later one
_TAPER = np.hanning(FRAME).astype(np.float32)
_ENVELOPE = np.full(11, 1 / 11, np.float32)


class Resemblance:
    """Compares the latest frames with what was played at each delay, in steps of half a frame."""

    def __init__(self) -> None:
        self._last_played = silence(FRAME)
        self._played = np.tile(_harmonics(self._last_played), (2 * SPAN_FRAMES, 1))  # the latest first
        self._weighted_scores = silence(2 * SPAN_FRAMES)
        self._total_weight = 0.0

    def score(self, played: Samples, heard: Samples, weight: float) -> float:
        """Takes the next frame of each, and returns the best correlation: about 0.2 for two voices, and at most 1."""
        straddling = np.concatenate([self._last_played[HOP_SAMPLES:], played[:HOP_SAMPLES]])
        self._last_played = played
        self._played = np.vstack([_harmonics(played), _harmonics(straddling), self._played[:-2]])
        self._weighted_scores = DECAY * self._weighted_scores + weight * (self._played @ _harmonics(heard))
        self._total_weight = DECAY * self._total_weight + weight + NEGLIGIBLE
        return float(self._weighted_scores.max()) / self._total_weight


def _harmonics(frame: Samples) -> Samples:
    """Returns the ripple of the frame's spectrum around its envelope, scaled to a length of 1."""
    magnitudes = np.abs(rfft(frame * _TAPER)) ** COMPRESSION
    ripple = (magnitudes - np.convolve(magnitudes, _ENVELOPE, "same"))[HARMONIC_BINS]
    return np.asarray(ripple / (np.linalg.norm(ripple) + NEGLIGIBLE), np.float32)
