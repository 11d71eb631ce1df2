"""A player that can sound a cue over a reply."""

import numpy as np

from talk.audio.player import Player, Track
from talk.audio.samples import Samples


class Mixer(Player):
    def __init__(self) -> None:
        super().__init__()
        self._cue: Track | None = None

    @property
    def cueing(self) -> bool:
        return bool(self._cue and not self._cue.finished)

    def cue(self, samples: Samples, rate: int) -> None:
        track = Track(rate, is_speech=False)
        track.add(samples)
        track.closed, self._cue = True, track

    def fill(self, count: int) -> tuple[Samples, bool]:
        samples, is_speech = super().fill(count)
        if (cue := self._cue) and not cue.finished:
            samples = np.clip(samples + cue.read(count), -1, 1)
        return samples, is_speech
