"""Decides whether the user is in what the linear model leaves of a frame, and takes the rest of the echo out of it."""

from dataclasses import dataclass

import numpy as np
from numpy.fft import rfft

from talk.audio.capture.resemblance import Resemblance
from talk.audio.capture.residual_echo import ResidualEcho
from talk.audio.capture.spectra import (
    BINS,
    HOP_SAMPLES,
    NEGLIGIBLE,
    SPEECH_BINS,
    Spectrum,
    in_bands,
    power,
    smoothed,
    spectrum,
)
from talk.audio.samples import FRAME, Samples, rms, silence, waveform

# A voice is a share of the residual that stands above all that is expected there. These are ratios of power.
VOICE_SHARE = 0.25
ECHO_MARGIN = 6
NOISE_MARGIN = 3
BASE_LEAK = 0.1  # of the linear model's echo, which it may leave at any moment
LEAK_PER_MISMATCH = 2
SURVIVING_SHARE = 0.5  # of the residual's RMS; a sound of which AEC3 leaves so much need not be loud
USER_LINGERS_FRAMES = 6  # a word's softer sounds, between those that stand out, are no echo either

# An echo whose path has changed stands out as a voice does. It shows in a wrong gain, or in resembling what was played.
CHANGED_MISMATCH = 0.4  # the relative error in the gain of the model's echo, above which the path may have changed
MOST_CHANGE = 10  # a residual with more than so many times the power of the model's echo is no changed echo
LEAST_MISMATCH_BINS = 5  # added to the divisor, so that an echo in few bins shows no mismatch
MISMATCH_DECAY = 0.5  # each frame
UNEXPLAINED_SHARE = 0.16  # of the residual's power, by which a microphone with a voice in it exceeds the echo
UNEXPLAINED_MARGIN = 2  # the factor on the echo's power in that comparison
ECHO_RESEMBLANCE = 0.35  # to what was played
BEYOND_DOUBT_MARGIN = 30  # over the expected echo; such a sound may resemble it, as a user may have the reply's pitch

# Spectral subtraction: how many times the expected echo is taken off, and the least gain.
UNDER_USER = (2, 0.1)
WITHOUT_USER = (16, 0.03)

NEAR_FULL_SCALE = 0.9


@dataclass(frozen=True)
class EchoFrame:
    """A frame of the microphone's sound, and all that is known of the echo in it."""

    mic: Samples
    played: Samples
    by_aec3: Samples  # as that leaves it
    echo: Samples  # by the linear model
    nearby_echoes: Samples  # a row for this frame and for each neighbour

    @property
    def residual(self) -> Samples:
        return self.mic - self.echo


@dataclass(frozen=True)
class Suppressed:
    audio: Samples
    is_user: bool
    user_lingers: bool  # the user was in this frame, or in one shortly before


@dataclass(frozen=True)
class _Powers:
    """A frame's power in each bin, and what that says of its residual."""

    mic: Samples
    nearby_echoes: Samples  # by the linear model, with a row for this frame and for each neighbour
    residual: Samples  # what that model leaves
    expected: Samples  # of echo in the residual
    noise: Samples
    mismatch: float

    def stands_out(self) -> bool:
        leak = BASE_LEAK + LEAK_PER_MISMATCH * abs(self.mismatch)
        echo = ECHO_MARGIN * self.expected + leak * smoothed(self.nearby_echoes.max(axis=0))
        surplus = np.maximum(self.residual - echo - NOISE_MARGIN * self.noise, 0)
        return bool(surplus[SPEECH_BINS].sum() > VOICE_SHARE * self.residual[SPEECH_BINS].sum())

    def is_changed_echo(self, resemblance: float) -> bool:
        resembles = resemblance > ECHO_RESEMBLANCE
        residual_power = float(self.residual.sum())
        could_be_echo = residual_power < MOST_CHANGE * self.nearby_echoes.max(axis=0).sum()
        if could_be_echo and abs(self.mismatch) > CHANGED_MISMATCH:
            return resembles or not self._exceeds_echo()
        return resembles and residual_power < BEYOND_DOUBT_MARGIN * float(self.expected.sum())

    def _exceeds_echo(self) -> bool:
        """Whether the microphone has more than the model's echo. This ignores phase, which a new path changes."""
        margin = UNEXPLAINED_MARGIN * max(1, 1 + self.mismatch) ** 2
        surplus = in_bands(self.mic) - margin * in_bands(self.nearby_echoes).max(axis=0)
        return bool(np.maximum(surplus[1:], 0).sum() > UNEXPLAINED_SHARE * self.residual.sum())


class Suppressor:
    """Takes every frame in which speech may echo, in order."""

    def __init__(self) -> None:
        self._residual_echo = ResidualEcho()
        self._resemblance = Resemblance()
        self._frames_since_user = USER_LINGERS_FRAMES
        self._previous_residual = silence(FRAME)
        # These two weighted sums over the latest frames are the numerator and the denominator of the mismatch.
        self._shared_bins = 0.0  # the cross power of the residual and the model's echo
        self._echo_bins = 0.0  # the power of the model's echo

    def process(self, frame: EchoFrame, least_voice_rms: float = 0.0) -> Suppressed:
        """Decides whether the user is in the frame, and suppresses the echo.

        A sound that AEC3 mutes counts as a voice only above `least_voice_rms`.
        """
        powers = self._powers(frame)
        surplus_rms = float(np.sqrt(np.maximum(powers.residual - powers.expected, 0).sum()))
        resemblance = self._resemblance.score(frame.played, frame.residual, weight=surplus_rms)
        level = rms(frame.residual)
        is_loud_enough = level > least_voice_rms or rms(frame.by_aec3) > SURVIVING_SHARE * level
        stands_out = is_loud_enough and powers.stands_out()
        is_user = stands_out and not powers.is_changed_echo(resemblance)

        self._frames_since_user = 0 if is_user else self._frames_since_user + 1
        user_lingers = self._frames_since_user < USER_LINGERS_FRAMES
        self._residual_echo.learn(may_hold_user=user_lingers)
        times, least_gain = UNDER_USER if user_lingers else WITHOUT_USER
        gains = np.maximum(1 - times * powers.expected / (powers.residual + NEGLIGIBLE), least_gain)
        audio = self._filtered(frame.residual, gains)
        if stands_out and not user_lingers:  # the models are behind, and AEC3 copes with any echo
            audio = min(audio, frame.by_aec3, key=rms)
        return Suppressed(audio, is_user, user_lingers)

    def _powers(self, frame: EchoFrame) -> _Powers:
        mic, echo = spectrum(np.vstack([frame.mic, frame.echo]))
        residual_power = power(mic - echo)
        nearby = power(spectrum(frame.nearby_echoes))
        expected = self._residual_echo.expect(frame.played, power(echo), nearby, _clipped_share(frame), residual_power)
        noise = self._residual_echo.noise_power
        mismatch = self._mismatch(mic - echo, echo, noise)
        return _Powers(power(mic), nearby, smoothed(residual_power), smoothed(expected), noise, mismatch)

    def _mismatch(self, residual: Spectrum, echo: Spectrum, noise: Samples) -> float:
        """Returns how much of the model's echo is in the residual: 1 if the true one has doubled, -1 if it has gone."""
        weights = 1 / (power(residual) + power(echo) + noise)
        shared_power = (residual * echo.conj()).real
        self._shared_bins = MISMATCH_DECAY * self._shared_bins + float(weights @ shared_power)
        self._echo_bins = MISMATCH_DECAY * self._echo_bins + float(weights @ power(echo))
        return self._shared_bins / (self._echo_bins + LEAST_MISMATCH_BINS)

    def _filtered(self, residual: Samples, gains: Samples) -> Samples:
        """Applies a gain to each bin. Silence stands in for the next frame, since waiting would delay a barge-in."""
        padded = np.concatenate([self._previous_residual[HOP_SAMPLES:], residual, silence(HOP_SAMPLES)])
        self._previous_residual = residual
        finer_gains = np.interp(np.arange(2 * BINS - 1) / 2, np.arange(BINS), gains)
        return waveform(rfft(padded) * finer_gains)[HOP_SAMPLES:-HOP_SAMPLES]


def _clipped_share(frame: EchoFrame) -> float:
    """Returns the share of the samples that the echo has driven to full scale."""
    is_clipped = np.abs(frame.mic) > NEAR_FULL_SCALE
    echo_is_loud = np.abs(frame.echo) > NEAR_FULL_SCALE / 2
    return float(np.mean(is_clipped & echo_is_loud))
