"""Whether talk is asleep. On real devices a file says so, and so no new process or session hears a private call."""

import time
from contextlib import suppress

from talk.errors import TalkError
from talk.session import controls
from talk.turn.attention import LONGEST_SLEEP_S


class Sleep:
    def __init__(self, is_shared: bool) -> None:
        self.is_asleep = False
        self._is_shared = is_shared
        self._asleep_since: float | None = None  # as the file last gave it

    def set(self, asleep: bool) -> None:
        self.is_asleep = asleep
        if self._is_shared:
            with suppress(TalkError):  # this session sleeps even if the others cannot be told
                controls.give("sleep" if asleep else "wake")
            self._asleep_since = controls.asleep_since()

    def catch_up(self) -> bool:
        """Follows what another process has done, and returns whether that has changed anything."""
        since = controls.asleep_since() if self._is_shared else None
        if since == self._asleep_since:
            return False
        self._asleep_since = since
        was_asleep = self.is_asleep
        self.is_asleep = since is not None and self.asleep_s < LONGEST_SLEEP_S
        return self.is_asleep != was_asleep

    @property
    def asleep_s(self) -> float:
        return max(time.time() - self._asleep_since, 0) if self._asleep_since else 0.0
