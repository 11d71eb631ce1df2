"""Whether a `talk loop --bus` is running on a bus. It keeps touching a file there, which a container can see too."""

import math
import time
from pathlib import Path

from talk.fs import PRIVATE

TOUCH_EVERY_S = 2
GONE_AFTER_S = 15


class RelayPresence:
    """The file by which the relay shows that it is running, and by which others find that out."""

    def __init__(self, root: Path) -> None:
        self._path = root / "state/relay"
        self._touched_at = -math.inf

    def show(self) -> None:
        """Touches the file, unless that was done only just now. The relay calls this often."""
        if time.monotonic() - self._touched_at >= TOUCH_EVERY_S:
            self._touched_at = time.monotonic()
            self._path.touch(PRIVATE)

    def is_running(self) -> bool:
        """Tells whether a relay has touched the file lately."""
        try:
            return abs(time.time() - self._path.stat().st_mtime) < GONE_AFTER_S
        except OSError:
            return False
