"""When a reply's words go to the screen: as each one leaves the speaker, or with `eager` as it is written."""

from collections import deque
from collections.abc import Callable

from talk.session.resources import SessionResources
from talk.tts.reply import Reply

DRAWING_S = 0.04  # from here to the glass, the wait for the next look included


class Captions:
    def __init__(self, resources: SessionResources, show: Callable[[str], None]) -> None:
        self._resources, self._show, self._eager = resources, show, resources.settings.eager_text
        self._in_device: deque[tuple[float, str]] = deque()
        self._pieces_shown = 0

    def spoke(self, word: str) -> None:
        """The device has been given the word's start, and will take its latency to play it."""
        if not self._eager:
            self._in_device.append((self._resources.jobs.now() + self._resources.audio.latency_s - DRAWING_S, word))

    def advance(self, reply: Reply, to_end: bool = False) -> None:
        while self._in_device and (to_end or self._in_device[0][0] <= self._resources.jobs.now()):
            self._show(self._in_device.popleft()[1])
        if self._eager:
            for word in " ".join(reply.spoken(self._pieces_shown)).split():
                self._show(word)
            self._pieces_shown = 0 if to_end else len(reply.pieces)
