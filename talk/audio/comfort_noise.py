"""Prolongs a recording with more of its own background noise, as if its speaker had fallen quiet."""

import numpy as np

from talk.audio.samples import FRAME, RATE, Samples, levels, rms, waveform

NOISE_SAMPLES = round(0.4 * RATE)
QUIETEST_FRAMES = 4  # which are taken for the background
FAINTEST_NOISE = 0.01  # of the recording's level, since a noise gate leaves no background at all

_WHITE_SPECTRUM = np.fft.rfft(np.random.default_rng(0).normal(size=NOISE_SAMPLES))
_WINDOW = np.hanning(FRAME) / np.linalg.norm(np.hanning(FRAME))


def with_comfort_noise(audio: Samples) -> Samples:
    """Returns the 16 kHz audio, followed by noise that has the spectrum of its quietest frames."""
    whole_frames = audio[len(audio) % FRAME :]
    if not len(whole_frames):
        return audio
    quietest = levels(whole_frames).argsort()[:QUIETEST_FRAMES]
    spectra = np.fft.rfft(whole_frames.reshape(-1, FRAME)[quietest] * _WINDOW)
    background = np.sqrt(np.square(np.abs(spectra)).mean(axis=0))
    background = np.maximum(background, FAINTEST_NOISE * rms(audio))
    gains = np.interp(np.fft.rfftfreq(NOISE_SAMPLES), np.fft.rfftfreq(FRAME), background)
    return np.concatenate([audio, waveform(gains * _WHITE_SPECTRUM)])
