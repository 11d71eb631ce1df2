"""A player that can sound a cue over a reply."""

import numpy as np

from talk.audio.player import Player, Track
from talk.audio.samples import Samples


class Mixer(Player):
    """Adds a cue, when there is one, to whatever the player is playing."""

    def __init__(self) -> None:
        super().__init__()
        self._cue: Track | None = None

    @property
    def cueing(self) -> bool:
        """Whether a cue is still sounding."""
        return bool(self._cue and not self._cue.finished)

    def cue(self, samples: Samples, rate: int) -> None:
        """Starts a cue, in place of any that is sounding."""
        self._cue = Track.of(samples, rate, is_speech=False)

    def fill(self, count: int) -> tuple[Samples, bool]:
        samples, is_speech = super().fill(count)
        cue = self._cue
        if cue and not cue.finished:
            samples = np.clip(samples + cue.read(count), -1, 1)
        return samples, is_speech
