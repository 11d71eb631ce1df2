"""Notices when an agent's `talk mcp` has exited, however it did, so that the microphone does not stay open for it."""

import time
from collections.abc import Iterator

from talk.process import has_exited

LOOK_EVERY_S = 1
RESTART_S = 5  # for which the microphone stays open, in case the client comes back


class McpServers:
    def __init__(self) -> None:
        self._pids: dict[str, int] = {}  # by agent
        self._seen_at: dict[str, float] = {}
        self._looked_at = 0.0

    def add(self, agent: str, pid: int) -> None:
        self._pids[agent] = pid
        self._seen_at[agent] = time.monotonic()

    def agents_without_server(self) -> Iterator[str]:
        """Yields each agent whose server has gone, once."""
        now = time.monotonic()
        if now - self._looked_at < LOOK_EVERY_S:
            return
        self._looked_at = now
        for agent, pid in list(self._pids.items()):
            if not has_exited(pid):
                self._seen_at[agent] = now
            elif now - self._seen_at[agent] > RESTART_S:
                del self._pids[agent]
                del self._seen_at[agent]
                yield agent
