"""A session's manners in a room that other processes use too: the audio lock, and the controls."""

import time
from collections.abc import Iterator

from talk.audio.lock import AudioLock
from talk.session import events as session_events
from talk.session.controls import ControlWatcher, is_muted, keep_muted
from talk.settings.audio import SpeakerSettings

KEPT_S = 0.2  # after a reply, for the device to play it out
ECHO_S = 0.4  # for which another process's speech may still be arriving


class SpeakerArbiter:
    def __init__(self, settings: SpeakerSettings) -> None:
        self._lock = AudioLock(settings.audio_lock, settings.audio_lock_disable)
        self._controls = ControlWatcher()
        self._looked_at = self._claimed_at = time.monotonic()
        self._holder: str | None = None
        self.is_muted = is_muted()
        self.paused = False
        self.deaf_s = 0.0  # from now

    def look(self, speaking: bool, user_is_talking: bool) -> Iterator[session_events.SessionEvent]:
        now, spoke = time.monotonic(), self._lock.another_speaks
        if not speaking and now - self._claimed_at > KEPT_S:
            self._lock.release()
            self._holder, self.paused = None, False
        self._lock.look()
        self._lock.hear(user_is_talking)
        # After a delay, what the microphone took in meanwhile has yet to be heard.
        self.deaf_s = ECHO_S + now - self._looked_at if spoke or self._lock.another_speaks else 0.0
        self._looked_at = now
        for control in self._controls.news():
            self.paused = control == "pause"
            if control == "stop":
                yield session_events.Stopped()
        if self.is_muted:
            keep_muted()
        if self.is_muted != is_muted():
            self.is_muted = not self.is_muted
            yield session_events.Muted(self.is_muted)

    @property
    def may_speak(self) -> bool:
        return self._lock.held and not self.paused

    def claim(self, name: str) -> Iterator[session_events.SessionEvent]:
        """To be repeated for as long as there is something to say."""
        self._claimed_at = time.monotonic()
        before, self._holder = self._holder, self._lock.claim(name, self.paused)
        if self._holder and self._holder != before:
            yield session_events.Waiting(self._holder)

    def close(self) -> None:
        self._lock.release()
        self._lock.hear(False)
