"""Keeps a connection open around a conversation, so that no turn waits for a handshake."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress

from talk.net.event_loop import spawn

WARM_S = 300  # after the last sign of a conversation: an agent may work for minutes before it answers
TOUCH_TIMEOUT_S = 30


class KeepAlive:
    """Calls `touch` every so often until the time is up or a call fails, and then calls `release`."""

    def __init__(
        self, touch: Callable[[], Awaitable[object]], every_s: float, release: Callable[[], None] = lambda: None
    ) -> None:
        self._touch = touch
        self._every_s = every_s
        self._release = release
        self._until = 0.0
        self._keeping: Future[None] | None = None

    def extend(self) -> None:
        """Keeps the connection open for `WARM_S` from now."""
        self._until = time.monotonic() + WARM_S
        if not self._keeping or self._keeping.done():
            self._keeping = spawn(self._keep())

    async def _keep(self) -> None:
        try:
            with suppress(Exception):  # the turn that needs the connection will say what is wrong with it
                while time.monotonic() < self._until:
                    await asyncio.wait_for(self._touch(), TOUCH_TIMEOUT_S)
                    await asyncio.sleep(self._every_s)
        finally:
            self._release()
