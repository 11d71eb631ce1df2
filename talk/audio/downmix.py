"""A recording's channels as one."""

import numpy as np

from talk.audio.samples import Samples

DEAD = 1e-4  # of the loudest channel's energy
OPPOSED = -0.5  # correlation with it


class Downmix:
    """A plain mean would be thinned by a dead channel, and cancelled by one that is wired the wrong way round."""

    def __init__(self, channels: int) -> None:
        self._products = np.zeros((channels, channels))  # over all so far, so that the weights soon stand still
        self._peak = 1.0

    def __call__(self, frames: Samples) -> Samples:
        frames = np.nan_to_num(frames, posinf=0, neginf=0)
        self._peak = max(self._peak, float(np.abs(frames).max()))  # floats may be on any scale
        frames = frames / self._peak
        self._products += frames.T @ frames
        energy = self._products.diagonal()
        loudest = energy.argmax()
        is_live = energy >= DEAD * energy[loudest]
        is_opposed = self._products[loudest] < OPPOSED * np.sqrt(energy * energy[loudest])
        return np.asarray(frames @ (np.where(is_opposed, -1, 1) * is_live / is_live.sum()), np.float32)
