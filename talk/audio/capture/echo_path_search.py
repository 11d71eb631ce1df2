"""Finds an echo path in the first moments of a reply, even if the user talks all through them.

So little sound cannot settle every tap, and plain least squares would take the user's voice for echo. Two things make
up for that: few taps matter, and two voices seldom fill the same pitch at the same time.
"""

import numpy as np
from numpy.fft import rfft
from numpy.typing import NDArray

from talk.audio.samples import FRAME, Samples, silence, waveform

HOP = FRAME // 2
STEPS = 6  # of conjugate gradients
NOISE = 3e-4  # RMS
DISTORTION = 0.03  # the share of an echo that no linear model explains
LEAST_SHARE = 0.03  # of the prior, spread over all taps so that any may yet grow
_NEIGHBOURS = np.hanning(19).astype(np.float32)
_WINDOW = np.sin(np.pi * (np.arange(FRAME, dtype=np.float32) + 0.5) / FRAME)


def refined(response: Samples, played: Samples, heard: Samples) -> Samples:
    """One round of reweighted least squares. `played` starts a response's length before `heard`."""
    taps, spectrum = len(response), rfft(played)

    def echo_of(response: Samples) -> Samples:
        return waveform(spectrum * rfft(response, len(played)))[taps:]

    error = heard - echo_of(response)
    # Each moment's each pitch counts for less the more is left in it. The means keep lucky near-zeros from ruling.
    left = _power(error)
    left += 0.1 * left.mean(axis=0) + 0.01 * left.mean()
    weights = np.asarray(HOP / (left + DISTORTION**2 * _power(heard) + HOP * NOISE**2), np.float32)
    # The prior: taps are as large as they were found to be, and together could account for all that was heard.
    sizes = np.sqrt(np.convolve(response**2, _NEIGHBOURS, "same")) + 1e-12
    variance = (heard @ heard + 1e-12) / (played @ played + 1e-12) * (sizes / sizes.sum() + LEAST_SHARE / taps)
    # These only make the steps go further: they even out the taps and the pitches.
    delay = int(sizes.argmax())
    evidence = (weights * _power(played[taps - delay : len(played) - delay])).sum(axis=0)
    evidence = np.append(evidence[:-1].repeat(taps // FRAME), evidence[-1:])
    scale, whitening = np.sqrt(variance), 1 / (1 + 0.1 * np.average(variance, weights=sizes) * evidence)
    weighted_error, direction, last_slope = _weighted(error, weights), silence(taps), np.inf
    for _ in range(STEPS):
        pull = waveform(spectrum.conj() * rfft(np.concatenate([silence(taps), weighted_error])))[:taps]
        gradient = pull - response / variance
        whitened = scale * waveform(whitening * rfft(scale * gradient))
        slope = float(gradient @ whitened)
        if slope < 1e-12:
            break
        direction = whitened + slope / last_slope * direction
        weighted_change = _weighted(change := echo_of(direction), weights)
        step = slope / (change @ weighted_change + direction @ (direction / variance))
        response = response + step * direction
        weighted_error -= step * weighted_change
        last_slope = slope
    return response


def _spectra(samples: Samples) -> NDArray[np.complex64]:
    halves = np.pad(samples, HOP).reshape(-1, HOP)
    return np.asarray(rfft(np.hstack([halves[:-1], halves[1:]]) * _WINDOW), np.complex64)


def _weighted(samples: Samples, weights: Samples) -> Samples:
    frames = waveform(weights * _spectra(samples)) * _WINDOW
    return np.asarray(frames[:-1, HOP:] + frames[1:, :HOP], np.float32).ravel()


def _power(samples: Samples) -> Samples:
    power = np.pad(np.abs(_spectra(samples)) ** 2, ((0, 0), (1, 1)), "edge")
    return np.asarray((power[:, :-2] + power[:, 1:-1] + power[:, 2:]) / 3, np.float32)
