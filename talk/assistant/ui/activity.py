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
    def __init__(self, resources: SessionResources, session: AudioSession, timers: Timers) -> None:
        self._resources, self._session, self._timers = resources, session, timers
        self._level = 0.0
        self._holder = ""
        self._loaded = self._asked = False

    def take(self, event: session_events.SessionEvent) -> None:
        match event:
            case AudioFrame():
                self._level = rms(event.audio)
            case session_events.Loaded():
                self._loaded = True
            case session_events.Waiting(holder):
                self._holder = holder
            case session_events.ReplyOver(reply):
                self._asked = reply.ends_on_question
            case turn_events.EndTurn():
                self._asked = False

    def status(self) -> Status:
        status = self._floor()
        if self._session.is_muted:
            status = replace(status, tag="MUTED")
        if not (running := self._timers.running):
            return status
        left_s, timer = self._timers.left_s(running[0]), running[0]
        minutes, seconds = divmod(math.ceil(left_s), 60)
        clock = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"
        detail = f"{clock} {timer.label or 'left'}{f' +{len(running) - 1}' if running[1:] else ''}"
        is_free = status.state in (State.IDLE, State.LISTENING) and self._session.is_idle
        state = State.ACTING if is_free else status.state
        return replace(status, state=state, detail=status.detail or detail, progress=1 - left_s / timer.seconds)

    def _floor(self) -> Status:
        session = self._session
        if reply := session.reply:
            track = reply.track
            if track.held or track.waiting:
                return Status(State.WAITING, detail=self._holder if track.waiting else "")
            return Status(State.SPEAKING, level=track.level) if track.played else Status(State.THINKING)
        if not (session.is_idle or session.is_muted):
            return Status(State.LISTENING, "TALK" if session.is_key_held else "", level=self._level)
        if self._asked:
            return Status(State.NEEDS_INPUT)
        if not self._loaded:
            return Status(tag="LOADING")
        if session.is_typing:
            return Status(tag="TYPING")
        deaf = session.is_muted or self._resources.settings.push_to_talk or not self._resources.audio.mic_rate
        return Status() if deaf else Status(State.LISTENING, level=self._level)
