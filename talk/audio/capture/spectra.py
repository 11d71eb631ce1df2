"""A frame's spectrum, in bins and in the wider bands over which the echo's remains are learnt."""

import numpy as np
from numpy.fft import rfft
from numpy.typing import NDArray

from talk.audio.samples import FRAME, Samples

Spectrum = NDArray[np.complex64]

HOP_SAMPLES = FRAME // 2
NOISE_RMS = 3e-4  # of a quiet room
NEGLIGIBLE = 1e-12  # keeps divisors from zero, and ends a search that has converged
BINS = FRAME // 2 + 1
SPEECH_BINS = slice(3, None)  # below them is rumble
_BAND_STARTS = [0, 4, 8, 13, 19, 26, 35, 46, 60, 78, 100, 130, 170, 215]
BAND_WIDTHS = np.diff([*_BAND_STARTS, BINS])
BANDS = len(BAND_WIDTHS)

SINE_WINDOW = np.sin(np.pi * (np.arange(FRAME, dtype=np.float32) + 0.5) / FRAME)
# The taper is scaled so that the bins' powers add up to the frame's mean square.
_TAPER = SINE_WINDOW / np.sqrt(SINE_WINDOW @ SINE_WINDOW * FRAME / 2)
_NEIGHBOURS = np.array([0.25, 0.5, 0.25], np.float32)


def spectrum(frames: Samples) -> Spectrum:
    """Returns the spectrum of a frame, or a row for each of several."""
    return np.asarray(rfft(frames * _TAPER), np.complex64)


def power(spectra: Spectrum) -> Samples:
    return np.asarray(np.abs(spectra) ** 2)


def in_bands(bin_power: Samples) -> Samples:
    return np.asarray(np.add.reduceat(bin_power, _BAND_STARTS, axis=-1))


def in_bins(band_values: Samples) -> Samples:
    """Gives each bin its band's value."""
    return np.repeat(band_values, BAND_WIDTHS, axis=-1)


def smoothed(bin_power: Samples) -> Samples:
    return np.convolve(bin_power, _NEIGHBOURS, "same")
