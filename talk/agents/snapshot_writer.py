"""Follows the conversation, and stores a snapshot of it whenever that has changed."""

import os
from collections import Counter

from talk.agents import snapshot
from talk.agents.dispatcher import Dispatcher
from talk.agents.history import LONGEST_TEXT
from talk.agents.identity import spoken_name
from talk.agents.record import OPEN_STATES, State
from talk.agents.snapshot import Activity, AgentView, Snapshot
from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import Samples, rms, silence
from talk.jobs import Jobs
from talk.session import events as session_events
from talk.turn import events as turn_events

LEVEL_EVERY_S = 1 / 12  # as often as the rail is drawn


class SnapshotWriter:
    """It is an observer of the audio session. It waits for no reader, and writes nothing while the room is quiet."""

    def __init__(self, dispatcher: Dispatcher, jobs: Jobs) -> None:
        self._jobs = jobs
        self._dispatcher = dispatcher
        self._live_words = ""
        self._heard: Samples = silence()
        self._played: Samples = silence()
        self._level = 0.0
        self._level_at = 0.0
        self._written = Snapshot(os.getpid())

    def __call__(self, event: session_events.SessionEvent) -> None:
        match event:
            case AudioFrame(audio=audio):
                self._heard = audio
            case session_events.Played(samples):
                self._played = samples
            case turn_events.Begin():
                self._live_words = ""
            case turn_events.Judged(text):
                self._live_words = text[-LONGEST_TEXT:]

    def update(self, hears: bool) -> None:
        """`hears`: the microphone is open."""
        dispatcher = self._dispatcher
        activity = self._activity(hears)
        speech = dispatcher.next_speech
        foremost = speech if speech and activity != "hearing" else dispatcher.sessions.listener()
        current = Snapshot(
            self._written.pid,
            activity,
            dispatcher.is_asleep,
            foremost.agent if foremost else "",
            self._live_words if activity == "hearing" else "",
            self._measure_level(activity),
            self._agents(),
            dispatcher.history.lines,
        )
        if current != self._written:
            self._written = current
            # On a thread of its own, since replacing a file can take milliseconds.
            self._jobs.load("snapshot", lambda: snapshot.save(_with_spoken_names(current)))

    def _activity(self, hears: bool) -> Activity:
        dispatcher = self._dispatcher
        if dispatcher.user_talks and not dispatcher.is_asleep:
            return "hearing"
        if speech := dispatcher.next_speech:
            return "speaking" if speech.has_sounded else "preparing"
        return "listening" if hears else "idle"

    def _measure_level(self, activity: Activity) -> float:
        if activity not in ("hearing", "speaking"):
            return 0.0
        now = self._dispatcher.now()
        if now - self._level_at >= LEVEL_EVERY_S:
            self._level_at = now
            samples = self._heard if activity == "hearing" else self._played
            self._level = round(rms(samples), 4) if len(samples) and snapshot.is_watched() else 0.0
        return self._level

    def _agents(self) -> tuple[AgentView, ...]:
        dispatcher = self._dispatcher
        replies = Counter(dispatcher.speakers)
        if (speech := dispatcher.next_speech) and speech.has_started:
            replies[speech.agent] -= 1
        return tuple(
            AgentView(each.agent, each.state is State.WAITING, len(each.record.turns), replies[each.agent])
            for each in dispatcher.sessions
            if each.state in OPEN_STATES or replies[each.agent]
        )


def _with_spoken_names(current: Snapshot) -> Snapshot:
    """The names are in files, so they are looked up only for a snapshot that is stored."""
    agents = tuple(agent._replace(name=spoken_name(agent.name)) for agent in current.agents)
    return current._replace(agent=spoken_name(current.agent) if current.agent else "", agents=agents)
