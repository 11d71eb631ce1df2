"""Carries out the spoken controls, for agents and for `talk loop` alike."""

from typing import NamedTuple, Protocol

from talk.audio.player import Playback
from talk.errors import TalkError
from talk.notices import notice
from talk.session import events as session_events
from talk.session.audio_session import AudioSession
from talk.session.resources import SessionResources
from talk.turn import events as turn_events
from talk.turn.attention import CALL

SPEEDS = (0.7, 0.85, 1.0, 1.2, 1.45, 1.75)
VOLUMES = (0.18, 0.32, 0.56, 1.0, 1.7, 2.8)
HELP = (
    "You can say: go to sleep, and wake up. Scratch that. Say that again. What did you hear. That was me. "
    "Faster, slower, louder, quieter, or skip. Who is there. Mute. And stop talking, to end."
)


class Said(NamedTuple):
    """A reply, with the resources whose voice said it."""

    text: str
    resources: SessionResources


class Conversation(Protocol):
    """What the controls need of whoever runs the audio session."""

    def last_reply(self) -> Said | None: ...

    def last_turn(self) -> str: ...

    def who_is_there(self) -> str:
        """Returns the answer, as sentences."""

    def scratch(self) -> bool:
        """Withdraws the last turn, and returns whether there was one."""

    def claim(self) -> bool:
        """Takes the last turn for the user's after all, and returns whether there was such a doubtful one."""


class ControlHandler:
    """Call it with every event of the session. Each control gets a cue, or else is answered in words."""

    def __init__(self, session: AudioSession, resources: SessionResources, conversation: Conversation) -> None:
        self._session = session
        self._resources = resources
        self._conversation = conversation

    def __call__(self, event: session_events.SessionEvent) -> None:
        match event:
            case turn_events.Control(name):
                self._carry_out(name)
            case turn_events.Discard(turn_events.DiscardReason.SCRATCHED):
                self._session.signal("scratched")

    def _carry_out(self, name: str) -> None:
        session = self._session
        conversation = self._conversation
        match name:
            case "sleep":
                self._sleep()
            case "wake":
                session.set_asleep(False)
                session.signal("awake")
            case "mute":
                session.set_muted(True)
            case "scratch":
                session.signal("scratched" if conversation.scratch() else "refused")
            case "me":
                self._claim()
            case "repeat":
                said = conversation.last_reply() or Said("I have not said anything yet.", self._resources)
                self._answer(said.text, said.resources)
            case "readback":
                heard = conversation.last_turn()
                self._answer(f"I heard: {heard}" if heard else "I have not heard a turn yet.", self._resources)
            case "faster" | "slower":
                speed = _step(SPEEDS, session.playback.speed, is_up=name == "faster")
                self._play(session.playback._replace(speed=speed))
            case "louder" | "quieter":
                volume = _step(VOLUMES, session.playback.volume, is_up=name == "louder")
                self._play(session.playback._replace(volume=volume))
            case "skip":
                session.signal("done" if session.reply else "refused")
                if session.reply:
                    session.reply.skip_sentence()
            case "help":
                self._answer(HELP, self._resources)
            case "who":
                self._answer(conversation.who_is_there(), self._resources)
            case _:
                assert name == CALL
                session.signal("awake")

    def _sleep(self) -> None:
        """Puts talk to sleep, or mutes it if no recognizer could hear the waking words."""
        try:
            self._resources.local_recognizer()
        except TalkError as error:
            notice(f"{error.cause}, and sleep needs it: run `talk models pull --stt whisper`. talk is muted instead.")
            self._session.set_muted(True)
            return
        self._session.set_asleep(True)
        self._session.signal("asleep")

    def _claim(self) -> None:
        """Carries out "that was me". The user is asked to repeat speech that was dropped, as it has not been kept."""
        self._session.voice_profile.accept_rejected()
        if self._conversation.claim():
            self._session.signal("done")
            self._session.cut_reply()  # which may be asking whose words they were
        else:
            self._answer("I will know your voice now. Please say it again.", self._resources)

    def _play(self, playback: Playback) -> None:
        self._session.signal("refused" if playback == self._session.playback else "done")
        self._session.playback = playback

    def _answer(self, text: str, resources: SessionResources) -> None:
        self._session.signal("done")
        self._session.cut_reply()
        self._session.announce(text, resources)


def unclaimed(text: str) -> str:
    """Returns what to show of a doubtful turn, where there is no agent to ask about it."""
    return f'maybe someone else said "{text}" If it was you, say "that was me".'


def _step(steps: tuple[float, ...], now: float, is_up: bool) -> float:
    """Returns the next step up or down, or at the end the same."""
    if is_up:
        return next((step for step in steps if step > now), now)
    return next((step for step in reversed(steps) if step < now), now)
