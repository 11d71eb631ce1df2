"""What an agent's session is told, and what it decides.

A command is known by a number. So is a reply, by that of the command that first brought its text.
"""

from typing import NamedTuple

from talk.agents.outcome import Outcome
from talk.agents.record import SessionRecord, Turn
from talk.agents.request import Request, Taken
from talk.settings import Settings


class CommandArrived(NamedTuple):
    command: int
    request: Request


class Printed(NamedTuple):
    """The command has passed on the turns of its answer. Until then they are kept, in case it is killed."""

    command: int
    taken: Taken


class CommandLeft(NamedTuple):
    command: int
    cancelled: bool = False  # by Ctrl-C, which ends its session too


class ReplyStarted(NamedTuple):
    reply: int


class ReplyAdvanced(NamedTuple):
    reply: int
    chunks_played: int
    is_posted: bool


class ReplyFinished(NamedTuple):
    reply: int
    interrupted_after: str | None = None
    gaps: int = 0
    drain_s: float = 0.0  # until the speaker has played its last samples


class ReplyFailed(NamedTuple):
    reply: int


class CuePlayed(NamedTuple):
    """The user has been told to speak."""


class TurnHeard(NamedTuple):
    """A turn for this agent. Its text is empty if it was only a stop phrase or "mute"."""

    turn: Turn
    last_word_at: float = 0.0  # unknown for a message on the bus


class TurnLost(NamedTuple):
    """What the user said to this agent could not be recognized, or was cut off."""


class TurnWithdrawn(NamedTuple):
    """The user has said "scratch that" of this turn."""

    turn: Turn


class TurnClaimed(NamedTuple):
    """The user has said "that was me" of this doubtful turn."""

    turn: Turn


class TurnWentElsewhere(NamedTuple):
    """The user has spoken to another agent, or given a spoken control."""


class PlaybackChanged(NamedTuple):
    speed: float
    volume: float


class AnotherSessionBegan(NamedTuple):
    """The user has turned to another agent."""


class EndRequested(NamedTuple):
    reason: str


class Stopped(NamedTuple):
    """Someone ran `talk stop`."""

    at: float
    by: str  # the conversation of the agent that did, if one did


class CatchUp(NamedTuple):
    """Comes before a command does, since no process may have been attending to the session."""

    last_stop: Stopped


class Reloaded(NamedTuple):
    """Another process has changed the stored record."""

    record: SessionRecord


class StayResumed(NamedTuple):
    """The microphone is to be opened again for an agent that was staying."""

    settings: Settings


class HostExited(NamedTuple):
    """The program that the agent ran in has gone."""


class SettingsChanged(NamedTuple):
    """The user has changed the settings since the agent's last command."""

    settings: Settings


class MicrophoneLost(NamedTuple):
    """It cannot be kept open for this agent."""


class Tick(NamedTuple):
    """How things stand around the session. Commands are answered on these."""

    user_talks: bool = False
    is_addressee: bool = False  # of the utterance under way
    words_so_far: str = ""  # of that utterance, if they are meant for this agent
    is_transcribed: bool = False  # the user has paused, and those words are all that they have said
    may_be_words: bool = False  # it is meant for this agent, and is not known to be noise or a filler
    is_speech_queued: bool = False  # by any agent
    is_muted: bool = False
    zeros_s: float = 0.0  # for which the microphone has given no sound at all
    unattended_s: float = 0.0  # for which no agent has shown that it is there
    is_asleep: bool = False


Event = (
    CommandArrived
    | Printed
    | CommandLeft
    | ReplyStarted
    | ReplyAdvanced
    | ReplyFinished
    | ReplyFailed
    | CuePlayed
    | TurnHeard
    | TurnLost
    | TurnWithdrawn
    | TurnClaimed
    | TurnWentElsewhere
    | PlaybackChanged
    | AnotherSessionBegan
    | EndRequested
    | Stopped
    | CatchUp
    | Reloaded
    | StayResumed
    | HostExited
    | SettingsChanged
    | MicrophoneLost
    | Tick
)


class Respond(NamedTuple):
    """Give the command its outcome."""

    command: int
    outcome: Outcome
    turns: tuple[Turn, ...] = ()


class ReportSilentMicrophone(NamedTuple):
    """Fail the command: all through its wait, the microphone gave nothing but zeros."""

    command: int


class Speak(NamedTuple):
    """Queue the text of the command with that number."""

    reply: int
    skip_chunks: int
    is_posted: bool


class HandOverReply(NamedTuple):
    """A reply under way now belongs to another command, or with None plays on by itself."""

    reply: int
    command: int | None


class DropReply(NamedTuple):
    reply: int


class Notify(NamedTuple):
    """Tell the agent, through its next command."""

    message: str


Action = Respond | ReportSilentMicrophone | Speak | HandOverReply | DropReply | Notify
