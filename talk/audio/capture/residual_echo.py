"""Predicts the power of the echo that the linear model leaves, pitch by pitch.

It goes by power alone, and so holds where phase does not: while the path moves, or the devices distort.
"""

import numpy as np

from talk.audio.capture.echo_path import DOUBTED_TRUST, SPAN_FRAMES
from talk.audio.capture.spectra import BAND_WIDTHS, BANDS, BINS, in_bands, in_bins, power, spectrum
from talk.audio.samples import Samples, silence

LEARNT_FRAMES = 128
# The sources of residual echo, and the share of each that is expected before anything has been learnt.
FIRST_LEAKS = {
    "echo": 0.02,  # as the linear model has it
    "reverberation": 0.02,  # of that echo
    "distortion": 0.003,  # which spreads that echo over all pitches
    "clipping": 1.0,  # of the microphone
    "played": 0.001,  # at whatever delays, for an echo that the linear model has not found
}
LEAST_LEAK = 1e-5
LEAST_DELAY_SHARE = 1e-3
REVERBERATION_DECAY = 0.6  # each frame
NOISE_QUANTILE = 0.1  # of the residual's power in each band
NOISE_OVER_QUANTILE = 1.5
LEAST_NOISE_POWER = 1e-10
DEGREES_OF_FREEDOM = 2  # of the error's heavy-tailed distribution, by which an unnoticed voice teaches little
USER_TRUST = 3 * DOUBTED_TRUST
_WEIGHT_BY_AGE = np.geomspace(0.2, 1, LEARNT_FRAMES, dtype=np.float32)


class ResidualEcho:
    """A sum of sources, each with a leak for each band. Call `expect` and then `learn` for every frame."""

    def __init__(self) -> None:
        self._leaks = np.outer(list(FIRST_LEAKS.values()), np.ones(BANDS)).astype(np.float32)
        self._delay_shares = np.full(SPAN_FRAMES, 1 / SPAN_FRAMES, np.float32)
        self._played = np.zeros((SPAN_FRAMES, BINS), np.float32)  # the latest first
        self._reverberation = silence(BINS)
        self._noise = silence(BANDS)
        # In bands, with a row for each of the frames that are learnt from.
        self._past_played = np.zeros((0, SPAN_FRAMES, BANDS), np.float32)
        self._past_sources = np.zeros((0, len(FIRST_LEAKS) - 1, BANDS), np.float32)
        self._past_residuals = np.zeros((0, BANDS), np.float32)
        self._trust = silence()

    @property
    def noise_power(self) -> Samples:
        """The room's steady noise in each bin."""
        return in_bins(np.asarray(self._noise / BAND_WIDTHS, np.float32))

    def expect(
        self, played: Samples, echo_power: Samples, nearby_power: Samples, clipped_share: float, residual_power: Samples
    ) -> Samples:
        """Takes a frame, and returns the power of residual echo to be expected in each of its bins.

        `echo_power` is the linear model's echo in it, and `nearby_power` has a row for it and for each neighbour.
        `clipped_share` is the share of its samples that the echo has clipped.
        """
        self._played = np.vstack([power(spectrum(played)), self._played[:-1]])
        self._reverberation += (1 - REVERBERATION_DECAY) * (nearby_power.mean(axis=0) - self._reverberation)
        distortion = np.full(BINS, nearby_power.max(axis=0).mean())
        clipping = np.full(BINS, clipped_share / BINS)
        sources = np.array([echo_power, self._reverberation, distortion, clipping], np.float32)

        self._past_played = _with_row(self._past_played, in_bands(self._played))
        self._past_sources = _with_row(self._past_sources, in_bands(sources))
        self._past_residuals = _with_row(self._past_residuals, in_bands(residual_power))
        rank = int(NOISE_QUANTILE * len(self._past_residuals))
        self._noise = NOISE_OVER_QUANTILE * np.partition(self._past_residuals, rank, axis=0)[rank] + LEAST_NOISE_POWER

        sources = np.vstack([sources, self._delay_shares @ self._played])
        return np.asarray((in_bins(self._leaks) * sources).sum(axis=0))

    def learn(self, may_hold_user: bool) -> None:
        """Takes one multiplicative step towards the leaks and delays that best explain the latest frames."""
        self._trust = _with_row(self._trust, np.array(USER_TRUST if may_hold_user else 1, np.float32))
        delayed = self._delay_shares @ self._past_played
        sources = np.concatenate([self._past_sources, delayed[:, None]], axis=1)
        expected = (sources * self._leaks).sum(axis=1) + self._noise
        ratios = self._past_residuals / expected
        bounded_ratios = ratios * (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + ratios)
        weights = (self._trust * _WEIGHT_BY_AGE[-len(self._trust) :])[:, None] / expected
        found_and_expected = np.array([weights * bounded_ratios, weights])  # the update's numerator and denominator

        # The axes are k: found or expected, t: frame, d: delay, s: source, b: band.
        played_leaks = self._leaks[-1]
        by_delay = np.einsum("tdb,ktb->kd", self._past_played, found_and_expected * played_leaks)
        by_source = np.einsum("tsb,ktb->ksb", sources, found_and_expected)
        self._delay_shares = np.maximum(_stepped(self._delay_shares, by_delay), LEAST_DELAY_SHARE)
        self._delay_shares /= self._delay_shares.sum()
        self._leaks = np.maximum(_stepped(self._leaks, by_source), LEAST_LEAK)


def _stepped(values: Samples, found_and_expected: Samples) -> Samples:
    """Scales each value by the ratio of the two. One frame is added to both, so that scant evidence moves it little."""
    found, expected = values * found_and_expected + 1
    return np.asarray(values * found / expected)


def _with_row(rows: Samples, row: Samples) -> Samples:
    return np.concatenate([rows[1 - LEARNT_FRAMES :], row[None]])
