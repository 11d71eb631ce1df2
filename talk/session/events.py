"""Defines what an audio session tells whoever runs it, besides the turn policy's actions."""

from dataclasses import dataclass

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import Samples
from talk.errors import TalkError
from talk.tts.reply import Reply
from talk.turn.events import Action, Spoke, TurnProbability


@dataclass(frozen=True)
class Ready:
    """The engines are loaded, and a microphone that may have taken seconds to start is running. It comes once."""


@dataclass(frozen=True)
class DeviceNotice:
    """A device is lost, replaced or silent, and the user should be told."""

    message: str


@dataclass(frozen=True)
class RecognitionFailed:
    """The utterance that was just discarded could not be recognized. The error says where its audio is kept."""

    error: TalkError


@dataclass(frozen=True)
class Loaded:
    """Every engine is ready."""


@dataclass(frozen=True)
class Muted:
    """The microphone has been closed, or opened again."""

    muted: bool


@dataclass(frozen=True)
class Asleep:
    """Talk has gone to sleep, or has woken."""

    asleep: bool


@dataclass(frozen=True)
class Overheard:
    """The utterance whose `Begin` comes next has been going on for a while, and this is its audio so far."""

    frames: list[AudioFrame]


@dataclass(frozen=True)
class Waiting:
    """The reply waits for another speaker."""

    holder: str


@dataclass(frozen=True)
class Stopped:
    """Someone ran `talk stop`."""


@dataclass(frozen=True)
class Tick:
    """Time has passed. It comes many times a second, whether or not a device is open."""


@dataclass(frozen=True)
class Played:
    """More of the reply has gone to the speaker."""

    samples: Samples
    rate: int


@dataclass(frozen=True)
class ReplyOver:
    """The reply has stopped for good: it was played out, was cut short or failed."""

    reply: Reply


@dataclass(frozen=True)
class Typed:
    """A line has come from standard input."""

    line: str | None  # None at the end of the input


SessionEvent = (
    Action
    | AudioFrame
    | TurnProbability
    | Spoke
    | Ready
    | DeviceNotice
    | RecognitionFailed
    | Loaded
    | Muted
    | Asleep
    | Overheard
    | Waiting
    | Stopped
    | Tick
    | Played
    | ReplyOver
    | Typed
)
