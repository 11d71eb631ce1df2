"""Learns whether this user needs longer or shorter waits than most, from what follows the turns that were ended."""

LEAST = 0.8
MOST = 1.6
GROWTH = 1.12  # for each turn that was ended too soon
GOES_ON_WITHIN_S = 3.0  # of a turn's last voice


class Patience:
    """The factor on every wait. With no `tolerated_cuts`, the user has set the wait, and the factor stays 1.

    The steps are sized so that the factor stays level where that share of the turns is ended too soon.
    """

    def __init__(self, factor: float, tolerated_cuts: float | None) -> None:
        self.factor = 1.0 if tolerated_cuts is None else _bounded(factor)
        self._tolerated_cuts = tolerated_cuts
        self._last_voice_at: float | None = None  # of the latest turn, until it is known whether that was over

    def watch(self, last_voice_at: float) -> None:
        """Notes a turn that was ended by a wait."""
        if self._tolerated_cuts is not None:
            self._last_voice_at = last_voice_at

    def forget(self) -> None:
        """Learns nothing from the watched turn, as when nobody could have heard it go on."""
        self._last_voice_at = None

    def may_go_on(self, at: float) -> bool:
        """Returns whether speech that begins at that time may be more of the watched turn."""
        return self._last_voice_at is not None and at - self._last_voice_at <= GOES_ON_WITHIN_S

    def conclude(self, went_on: bool) -> None:
        """Learns from the watched turn, if there is one."""
        if self._last_voice_at is None or self._tolerated_cuts is None:
            return
        self._last_voice_at = None
        cuts_per_clean_ending = self._tolerated_cuts / (1 - self._tolerated_cuts)
        steps = 1 if went_on else -cuts_per_clean_ending
        self.factor = _bounded(self.factor * GROWTH**steps)


def _bounded(factor: float) -> float:
    return min(max(factor, LEAST), MOST)
