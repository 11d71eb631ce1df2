"""Finds an echo path in the first moments of a reply, even if the user talks all through them.

So little sound cannot settle every tap, and plain least squares would take the user's voice for echo. Two things make
up for that: few taps matter, and two voices seldom fill the same pitch at the same time.
"""

import numpy as np
from numpy.fft import rfft

from talk.audio.capture.spectra import HOP_SAMPLES, NEGLIGIBLE, NOISE_RMS, SINE_WINDOW, Spectrum
from talk.audio.samples import FRAME, Samples, silence, waveform

GRADIENT_STEPS = 6  # of conjugate gradients
DISTORTION_SHARE = 0.03  # of an echo, which no linear model explains
LEAST_SHARE = 0.03  # of the prior, spread over all taps so that any may yet grow
EVIDENCE_SHARE = 0.1  # which damps the preconditioner
_NEIGHBOURS = np.hanning(19).astype(np.float32)


def echo_of(response: Samples, played_spectrum: Spectrum) -> Samples:
    """Convolves the played sound with the response, and drops the start, where the FFT's convolution wraps around."""
    fft_size = 2 * (len(played_spectrum) - 1)
    return waveform(played_spectrum * rfft(response, fft_size))[len(response) :]


def correlation(error: Samples, played_spectrum: Spectrum, taps: int) -> Samples:
    """Returns the error's correlation with the played sound at each tap's delay."""
    padded_error = np.concatenate([silence(taps), error])
    return waveform(played_spectrum.conj() * rfft(padded_error))[:taps]


def refined(response: Samples, played: Samples, heard: Samples) -> Samples:
    """Returns the impulse response after one round of reweighted least squares.

    `played` starts a response's length before `heard`.
    """
    taps = len(response)
    played_spectrum = rfft(played)
    error = heard - echo_of(response, played_spectrum)
    weights = _weights(error, heard)
    tap_sizes = np.sqrt(np.convolve(response**2, _NEIGHBOURS, "same")) + NEGLIGIBLE
    variance = _prior_variance(tap_sizes, played, heard)
    # The preconditioner only makes the steps go further: `scale` evens out the taps, and `whitening` the pitches.
    scale = np.sqrt(variance)
    whitening = _whitening(tap_sizes, variance, weights, played)
    weighted_error = _weighted(error, weights)
    direction = silence(taps)
    last_slope = np.inf
    for _ in range(GRADIENT_STEPS):
        gradient = correlation(weighted_error, played_spectrum, taps) - response / variance
        whitened = scale * waveform(whitening * rfft(scale * gradient))
        slope = float(gradient @ whitened)
        if slope < NEGLIGIBLE:
            break
        direction = whitened + slope / last_slope * direction
        echo_change = echo_of(direction, played_spectrum)
        weighted_change = _weighted(echo_change, weights)
        curvature = echo_change @ weighted_change + direction @ (direction / variance)
        step = slope / curvature
        response = response + step * direction
        weighted_error -= step * weighted_change
        last_slope = slope
    return response


def _weights(error: Samples, heard: Samples) -> Samples:
    """Returns a weight for each pitch at each moment, which is the smaller the more error is left there."""
    error_power = _spectrogram(error)
    error_power += 0.1 * error_power.mean(axis=0) + 0.01 * error_power.mean()  # so that lucky near-zeros do not rule
    expected_power = error_power + DISTORTION_SHARE**2 * _spectrogram(heard) + HOP_SAMPLES * NOISE_RMS**2
    return np.asarray(HOP_SAMPLES / expected_power, np.float32)


def _prior_variance(tap_sizes: Samples, played: Samples, heard: Samples) -> Samples:
    """Returns each tap's prior: as large as it was found to be, while together they could account for all heard."""
    energy_ratio = (heard @ heard + NEGLIGIBLE) / (played @ played + NEGLIGIBLE)
    shares = tap_sizes / tap_sizes.sum() + LEAST_SHARE / len(tap_sizes)
    return np.asarray(energy_ratio * shares)


def _whitening(tap_sizes: Samples, variance: Samples, weights: Samples, played: Samples) -> Samples:
    """Returns a gain for each bin of the response's spectrum: the more evidence there is for a bin, the smaller."""
    taps = len(tap_sizes)
    delay_samples = int(tap_sizes.argmax())
    echoed = played[taps - delay_samples : len(played) - delay_samples]
    evidence = (weights * _spectrogram(echoed)).sum(axis=0)
    # From the bins of a frame to the finer ones of the response.
    evidence = np.append(evidence[:-1].repeat(taps // FRAME), evidence[-1:])
    return np.asarray(1 / (1 + EVIDENCE_SHARE * np.average(variance, weights=tap_sizes) * evidence))


def _stft(samples: Samples) -> Spectrum:
    """Returns the spectra of frames that overlap by half."""
    halves = np.pad(samples, HOP_SAMPLES).reshape(-1, HOP_SAMPLES)
    frames = np.hstack([halves[:-1], halves[1:]])
    return np.asarray(rfft(frames * SINE_WINDOW), np.complex64)


def _weighted(samples: Samples, weights: Samples) -> Samples:
    """Scales each pitch at each moment by its weight, and overlaps and adds the frames again."""
    frames = waveform(weights * _stft(samples)) * SINE_WINDOW
    return np.asarray(frames[:-1, HOP_SAMPLES:] + frames[1:, :HOP_SAMPLES], np.float32).ravel()


def _spectrogram(samples: Samples) -> Samples:
    """Returns the power in each bin of each frame, averaged with that in the bins on either side."""
    power = np.pad(np.abs(_stft(samples)) ** 2, ((0, 0), (1, 1)), "edge")
    return np.asarray((power[:, :-2] + power[:, 1:-1] + power[:, 2:]) / 3, np.float32)
