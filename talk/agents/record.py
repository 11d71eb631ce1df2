"""What is remembered of an agent's voice session between its commands, and across processes."""

from enum import StrEnum, auto
from typing import NamedTuple


class State(StrEnum):
    IDLE = auto()  # there is no voice session
    WAITING = auto()  # a command waits for the user's turn
    STAYING = auto()  # the agent works, and has asked to keep the microphone open meanwhile
    LINGERING = auto()  # no command waits, but a reply or a turn is under way, or the user may yet go on
    WORKING = auto()  # the agent works, with the microphone closed
    SUSPENDED = auto()  # it stayed until nothing showed that it was still there; its next hook opens the microphone
    ENDED = auto()  # the session is over, but the agent has not been told
    LAST_REPLY = auto()  # it is over, and a reply that may still come must not listen


LISTENING_STATES = frozenset({State.WAITING, State.STAYING, State.LINGERING})
OPEN_STATES = LISTENING_STATES | {State.WORKING, State.SUSPENDED}
ENDED_STATES = frozenset({State.ENDED, State.LAST_REPLY})

# Why a session has ended, as the agent is told.
STOP_PHRASE = "stop phrase"
SILENCE = "silence"
TALK_STOP = "talk stop"
LONG_SLEEP = "long sleep"


class Turn(NamedTuple):
    at: float  # when the user began it
    text: str
    continues: bool = False  # it goes on from the turn before it
    is_filler: bool = False  # such as a stray "okay", which holds and denies no tool call
    withdraws: str = ""  # the turn that the user takes back by it, which the agent already has
    doubt: str = ""  # why the agent must ask before it acts on it: MAYBE_SOMEONE_ELSE or MAYBE_ANOTHER_AGENT
    sounds_unfinished: bool = False


class Subagent(NamedTuple):
    id: str
    told_until: float = 0.0  # the beginning of the last turn for which it was sent back
    denied_at: float = 0.0
    is_stopped: bool = False


class GateRecord(NamedTuple):
    """What the model may not have read yet, though it has been told."""

    told: str = ""  # the user's words that were last passed on
    told_at: float = 0.0
    denied_at: float = 0.0  # when a call was last denied, which denies the rest of its batch
    read_until: float = 0.0  # the model is known to have been asked again at this time
    stops_subagents: bool = False  # the user has said "stop", and the agent has changed nothing since
    has_lost_turn: bool = False  # a turn was cut off or not recognized, and the agent has not been told
    subagents: tuple[Subagent, ...] = ()
    withdrawn: str = ""  # a turn that the user has taken back, until a call has been denied for that

    def subagent(self, id: str) -> Subagent | None:
        return next((subagent for subagent in self.subagents if subagent.id == id), None)


class ReplyProgress(NamedTuple):
    """How far the agent's latest reply has got, in case its command is killed and run again."""

    text: str = ""
    is_open: bool = False  # no command has reported on it, so the same text again is a retry
    is_posted: bool = False  # on the bus
    is_said: bool = False
    chunks_played: int = 0


class SessionRecord(NamedTuple):
    """Times are seconds since the epoch."""

    agent: str
    conversation: str = ""  # the host's id for it
    state: State = State.IDLE
    stays: bool = False
    end_reason: str | None = None
    ended_at: float = 0.0
    active_at: float = 0.0  # when a command or hook last came or went
    asked_at: float = 0.0  # when it last spoke, until it is answered
    engaged_at: float = 0.0  # when it began its session, or last spoke or was spoken to
    quiet_since: float | None = None  # while it waits for the user, over however many commands
    turns: tuple[Turn, ...] = ()  # those that no command has printed yet
    last_printed: str = ""
    reply: ReplyProgress = ReplyProgress()
    interrupted_after: str | None = None  # the part of the reply that was said, until the agent has been told
    last_word_at: float = 0.0  # when the user last said anything to it but a filler
    has_hooks: bool = False
    gate: GateRecord = GateRecord()
    listened_at: float = 0.0  # about when the microphone was last open for it
    speed: float = 1.0  # as the user has asked by voice, on top of the voice's own
    volume: float = 1.0
