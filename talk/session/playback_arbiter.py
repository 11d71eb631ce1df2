"""Lets a session share the speaker with other processes, and obey the controls that they give."""

import time
from collections.abc import Iterator

from talk.audio.lock import AudioLock
from talk.session import events as session_events
from talk.session.controls import ControlWatcher, is_muted, keep_muted
from talk.settings.audio import SpeakerSettings
from talk.turn.events import Control

LOCK_KEPT_S = 0.2  # after a reply, for the device to play it out
ECHO_S = 0.4  # for which another process's speech may still be arriving


class PlaybackArbiter:
    """Decides whether this session may speak, and for how long another's speech makes it ignore the microphone."""

    def __init__(self, settings: SpeakerSettings) -> None:
        self._lock = AudioLock(settings.audio_lock, settings.audio_lock_disable)
        self._controls = ControlWatcher()
        now = time.monotonic()
        self._looked_at = now
        self._claimed_at = now
        self._waiting_for: str | None = None
        self.is_muted = is_muted()
        self.paused = False
        self.deaf_s = 0.0  # for how long from now the microphone is to be ignored

    def look(self, speaking: bool, user_is_talking: bool) -> Iterator[session_events.SessionEvent]:
        """Catches up with the other processes, and yields any stop or change of muting. Call it many times a second."""
        self._update_lock(speaking, user_is_talking)
        for control in self._controls.news():
            if control == "scratch":
                yield Control("scratch")
                continue
            self.paused = control == "pause"
            if control == "stop":
                yield session_events.Stopped()
        if self.is_muted:
            keep_muted()
        if self.is_muted != is_muted():
            self.is_muted = not self.is_muted
            yield session_events.Muted(self.is_muted)

    def _update_lock(self, speaking: bool, user_is_talking: bool) -> None:
        """Releases the audio lock after a reply, and notes whether another process has been speaking."""
        now = time.monotonic()
        another_spoke = self._lock.another_speaks
        if not speaking and now - self._claimed_at > LOCK_KEPT_S:
            self._lock.release()
            self._waiting_for = None
            self.paused = False
        self._lock.look()
        self._lock.hear(user_is_talking)
        if another_spoke or self._lock.another_speaks:
            # The time since the last look is added, as the audio captured in it has yet to be processed.
            self.deaf_s = ECHO_S + now - self._looked_at
        else:
            self.deaf_s = 0.0
        self._looked_at = now

    @property
    def may_speak(self) -> bool:
        return self._lock.held and not self.paused

    def claim(self, name: str) -> Iterator[session_events.SessionEvent]:
        """Asks for the speaker, and yields each new holder to wait for. Repeat it while there is something to say."""
        self._claimed_at = time.monotonic()
        waited_for = self._waiting_for
        self._waiting_for = self._lock.claim(name, self.paused)
        if self._waiting_for and self._waiting_for != waited_for:
            yield session_events.Waiting(self._waiting_for)

    def close(self) -> None:
        self._lock.release()
        self._lock.hear(False)
