"""What the loop is doing at this moment, for the Signal Rail."""

import math
from copy import replace

from talk.assistant.timers import Timers
from talk.assistant.ui.protocol import State, Status
from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import rms
from talk.session import events as session_events
from talk.session.audio_session import AudioSession
from talk.session.resources import SessionResources
from talk.turn import events as turn_events


class Activity:
    """Follows the session's events, and sums them up as a `Status`."""

    def __init__(self, resources: SessionResources, session: AudioSession, timers: Timers) -> None:
        self._resources = resources
        self._session = session
        self._timers = timers
        self._level = 0.0
        self._lock_holder = ""  # whom a reply waits for
        self._is_loaded = False
        self._awaits_answer = False

    def take(self, event: session_events.SessionEvent) -> None:
        match event:
            case AudioFrame():
                self._level = rms(event.audio)
            case session_events.Loaded():
                self._is_loaded = True
            case session_events.Waiting(holder):
                self._lock_holder = holder
            case session_events.ReplyOver(reply):
                self._awaits_answer = reply.ends_on_question
            case turn_events.EndTurn():
                self._awaits_answer = False

    def status(self) -> Status:
        status = self._floor_status()
        if self._session.is_muted:
            status = replace(status, tag="MUTED")
        elif self._session.is_asleep:
            status = replace(status, tag="ASLEEP")
        if self._timers.running:
            status = self._with_countdown(status)
        return status

    def _with_countdown(self, status: Status) -> Status:
        """Adds the timer that ends next. It takes over the rail unless something else is going on."""
        timer, *others = self._timers.running
        left_s = self._timers.left_s(timer)
        detail = f"{_clock_time(left_s)} {timer.label or 'left'}"
        if others:
            detail += f" +{len(others)}"
        is_free = status.state in (State.IDLE, State.LISTENING) and self._session.is_idle
        state = State.ACTING if is_free else status.state
        return replace(status, state=state, detail=status.detail or detail, progress=1 - left_s / timer.seconds)

    def _floor_status(self) -> Status:
        """Returns the status that tells who has the floor, without regard to timers."""
        session = self._session
        if reply := session.reply:
            track = reply.track
            if track.waiting:
                return Status(State.WAITING, detail=self._lock_holder)
            if track.held:
                return Status(State.WAITING)
            return Status(State.SPEAKING, level=track.level) if track.played else Status(State.THINKING)
        if not (session.is_idle or session.is_muted):
            return Status(State.LISTENING, "TALK" if session.is_key_held else "", level=self._level)
        if self._awaits_answer:
            return Status(State.NEEDS_INPUT)
        if not self._is_loaded:
            return Status(tag="LOADING")
        if session.is_typing:
            return Status(tag="TYPING")
        if session.is_asleep:
            return Status()
        hears_nothing = session.is_muted or self._resources.settings.push_to_talk or not self._resources.audio.mic_rate
        return Status() if hears_nothing else Status(State.LISTENING, level=self._level)


def _clock_time(left_s: float) -> str:
    """Returns the time in the form "4:05" or "1:04:05"."""
    minutes, seconds = divmod(math.ceil(left_s), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}:{minutes:02}:{seconds:02}"
    return f"{minutes}:{seconds:02}"
