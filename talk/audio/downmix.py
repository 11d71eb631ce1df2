"""Mixes a recording's channels into one."""

import numpy as np

from talk.audio.samples import Samples

DEAD_ENERGY_SHARE = 1e-4  # of the loudest channel's energy
OPPOSED_CORRELATION = -0.5  # with the loudest channel


class Downmix:
    """Averages the channels that are live, and inverts those that are opposed to the loudest.

    A plain mean would be thinned by a dead channel, and cancelled by one that is wired the wrong way round.
    """

    def __init__(self, channels: int) -> None:
        self._products = np.zeros((channels, channels))  # over all so far, so that the weights soon stand still
        self._peak = 1.0

    def __call__(self, chunk: Samples) -> Samples:
        """Returns the mono mix of a chunk that has a column for each channel."""
        chunk = np.nan_to_num(chunk, posinf=0, neginf=0)
        self._peak = max(self._peak, float(np.abs(chunk).max()))  # floats may be on any scale
        chunk = chunk / self._peak
        self._products += chunk.T @ chunk
        energy = self._products.diagonal()
        loudest = energy.argmax()
        is_live = energy >= DEAD_ENERGY_SHARE * energy[loudest]
        is_opposed = self._products[loudest] < OPPOSED_CORRELATION * np.sqrt(energy * energy[loudest])
        signs = np.where(is_opposed, -1, 1)
        weights = np.where(is_live, signs, 0) / is_live.sum()
        return np.asarray(chunk @ weights, np.float32)
