"""Times a reply's words on the screen."""

from collections import deque
from collections.abc import Callable

from talk.session.resources import SessionResources
from talk.tts.reply import Reply

DRAWING_S = 0.04  # until a word is visible, the wait for the next `advance` included


class Captions:
    """Shows each word as it leaves the speaker, or with `eager_text` as soon as it is written."""

    def __init__(self, resources: SessionResources, show: Callable[[str], None]) -> None:
        self._resources = resources
        self._show = show
        self._eager = resources.settings.eager_text
        self._in_device: deque[tuple[float, str]] = deque()  # each word, after the time at which to show it
        self._chunks_shown = 0

    def spoke(self, word: str) -> None:
        """Schedules a word whose start the device has just been given, and will take its latency to play."""
        if not self._eager:
            show_at = self._resources.jobs.now() + self._resources.audio.latency_s - DRAWING_S
            self._in_device.append((show_at, word))

    def advance(self, reply: Reply, to_end: bool = False) -> None:
        """Shows the words that are due, or with `to_end` all that are left."""
        while self._in_device:
            show_at, word = self._in_device[0]
            if not to_end and show_at > self._resources.jobs.now():
                break
            self._in_device.popleft()
            self._show(word)
        if self._eager:
            for word in " ".join(reply.spoken(self._chunks_shown)).split():
                self._show(word)
            self._chunks_shown = 0 if to_end else len(reply.chunks)
