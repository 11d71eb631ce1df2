"""A microphone's first moments. A Bluetooth headset gives zeros for up to 3 s as it changes its profile.

Until then it neither hears nor plays, so whatever is to be played waits.
"""

import time

from talk.audio.samples import Samples

LONGEST_START_S = 3.5  # after which the zeros must have another cause
QUICK_START_S = 0.2  # of zeros, at most

# These outlive an opening, as the service does. Behind a sound server, a first opening goes by the server's own name.
_starts_quickly: dict[str, bool] = {}  # by the name of each microphone that has given sound
_has_given_zeros: set[str] = set()  # for longer than a quick start


def has_had_only_zeros() -> bool:
    """Whether this process has listened, and no microphone has ever given it a sound."""
    return bool(_has_given_zeros) and not _starts_quickly


class MicrophoneStart:
    """Follows one opening of a microphone until its first sound."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._waits_until = time.monotonic() + LONGEST_START_S
        self._zeros_s = 0.0
        self._has_sounded = False

    def hear(self, block: Samples, rate: int) -> None:
        if self._has_sounded:
            return
        if block.any():
            self._has_sounded = True
            _starts_quickly[self._name] = self._zeros_s <= QUICK_START_S
            return
        self._zeros_s += len(block) / rate
        if self._zeros_s > QUICK_START_S:
            _has_given_zeros.add(self._name)

    def stop_waiting(self) -> None:
        self._waits_until = 0.0

    def holds_playback(self, is_reply: bool) -> bool:
        """Tells whether the speaker must still wait for the microphone.

        A reply's first sound is urgent, so it does not wait for a microphone that was quick the last time.
        """
        if self._has_sounded or time.monotonic() >= self._waits_until:
            return False
        is_likely_quick = _starts_quickly.get(self._name, False) and self._zeros_s <= QUICK_START_S
        return not (is_reply and is_likely_quick)
