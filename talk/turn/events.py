"""The events that the turn policy is told, and the actions that it returns. Times are seconds of captured audio."""

from dataclasses import dataclass
from enum import StrEnum, auto

from talk.turn.end_of_turn import Verdict
from talk.turn.intents import IntentMatch


class ClosedBy(StrEnum):
    """What has ended a turn."""

    COMPLETE = "complete"  # a pause after speech that sounds finished
    PAUSE = "pause"
    LONG_PAUSE = "long pause"  # after speech that sounds more likely to go on than to be over
    THINKING = "thinking"  # the time that the user asked for has run out
    STOP_PHRASE = "stop phrase"
    END_PHRASE = "end phrase"
    IDLE_TIMEOUT = "idle timeout"
    KEY = "key"
    SLEEP = "sleep"  # which another process has asked for
    ANOTHER_VOICE = "another voice"
    # The rest are for turns that `talk loop` makes itself.
    TYPING = "typing"
    SECOND_PASS = "second pass"
    CLAIM = "that was me"


class DiscardReason(StrEnum):
    """Why an utterance has not become a turn."""

    NOISE = "noise"
    ECHO = "echo"
    BACKCHANNEL = "backchannel"
    ANOTHER_VOICE = "another voice"
    OVERHEARD = "overheard"  # it was not meant for talk
    CONTROL = "control"
    SCRATCHED = "scratched"  # the user took all of it back within it
    EMPTY = "empty"
    KEY = "key"
    TYPING = "typing"
    FAILURE = "failure"  # of the recognizer


class Speaker(StrEnum):
    USER = auto()
    DOUBTFUL = auto()
    OTHER = auto()  # clearly another person


@dataclass(frozen=True)
class Identity:
    """Whose voice an utterance is in."""

    speaker: Speaker = Speaker.USER
    is_provisional: bool = False  # a little more speech could show it to be another person's
    may_claim: bool = False  # an earlier utterance has lately been doubted, and the user may say that it was theirs
    change: tuple[float, float] | None = None  # the pause after which another person has spoken in the user's place


@dataclass(frozen=True)
class Frame:
    """One frame of the microphone, as the voice activity detector judged it."""

    at: float
    voiced: bool
    echo_due: bool = False  # an echo of the speaker could be arriving
    probability: float = 1.0  # of speech, by the detector


@dataclass(frozen=True)
class Words:
    """The transcript of the open utterance, as far as `upto`."""

    text: str
    upto: float
    confidence: float = 1.0
    sentence_end: float | None = None  # the recognizer's probability that the last word ended a sentence
    is_draft: bool = False  # a `Revision` of them will follow
    identity: Identity = Identity()


@dataclass(frozen=True)
class Revision:
    """The second pass's text for the draft that went as far as `upto`."""

    text: str
    upto: float


@dataclass(frozen=True)
class Failed:
    """The recognizer could give no transcript. This comes in place of `Words`."""


@dataclass(frozen=True)
class TurnProbability:
    """The turn detector's probability that the utterance, by its tone, was finished at `upto`."""

    complete: float
    upto: float


@dataclass(frozen=True)
class Opinion:
    """The chat model's answer to a `Consult`; None if it gave none."""

    text: str
    has_detail: bool | None


@dataclass(frozen=True)
class Pressed:
    """The push-to-talk key has been pressed."""


@dataclass(frozen=True)
class Sent:
    """A key has ended the turn: it waits for its transcript, but for no pause."""


@dataclass(frozen=True)
class Typing:
    """Whether the prompt line holds text. While it does, the turn is the keyboard's and no voice counts."""

    active: bool


@dataclass(frozen=True)
class ReplyBegan:
    """A reply is on its way, though not yet sounding. `may_rejoin`: the turn before it can still be taken back."""

    may_rejoin: bool = True
    is_aside: bool = False  # it is talk's own, and an earlier question still awaits its answer


@dataclass(frozen=True)
class Spoke:
    """A word of the reply has started to sound."""

    word: str


@dataclass(frozen=True)
class ReplyNearlyOver:
    """The reply is so near its end that a voice need not hold it."""


@dataclass(frozen=True)
class ReplyEnded:
    """The reply is over."""


@dataclass(frozen=True)
class Asked:
    """The reply that has just ended awaits an answer, though it may have had no question mark."""

    text: str


@dataclass(frozen=True)
class MicrophoneClosed:
    """From now on the frames are silent, whatever the user says."""


@dataclass(frozen=True)
class SleepChanged:
    """Talk has gone to sleep, so many seconds ago, or with None has woken."""

    asleep_s: float | None


Event = (
    Frame
    | Words
    | Revision
    | Failed
    | TurnProbability
    | Opinion
    | Pressed
    | Sent
    | Typing
    | ReplyBegan
    | Spoke
    | ReplyNearlyOver
    | ReplyEnded
    | Asked
    | MicrophoneClosed
    | SleepChanged
)


@dataclass(frozen=True)
class Begin:
    """Record an utterance, from a little before now. If it was being overheard, record it from its start."""


@dataclass(frozen=True)
class Overhear:
    """An utterance has begun that may not be meant for talk. Only a local recognizer gets it, and it is not kept."""


@dataclass(frozen=True)
class Ignore:
    """Forget the utterance that was being overheard."""


@dataclass(frozen=True)
class Control:
    """Carry out this spoken control. It comes before the `Discard` or `Ignore` of its utterance."""

    name: str


@dataclass(frozen=True)
class Transcribe:
    """Recognize the utterance as it stands, in place of any attempt under way."""

    paused: bool


@dataclass(frozen=True)
class CancelRevision:
    """The user has gone on, so the second pass may stop."""


@dataclass(frozen=True)
class Judged:
    """The turn so far, and the quiet that would end it."""

    text: str
    verdict: Verdict
    window_s: float
    is_doubtful: bool = False  # it may be in someone else's voice


@dataclass(frozen=True)
class Consult:
    """Ask the chat model whether one of the request's candidates is the detail that it needs."""

    text: str
    request: IntentMatch


@dataclass(frozen=True)
class Discard:
    """The utterance was no turn, or with the reason `FAILURE` could not be recognized."""

    reason: DiscardReason


@dataclass(frozen=True)
class Speculate:
    """Start on a reply to this text, in case the turn ends with it."""

    text: str


@dataclass(frozen=True)
class Abandon:
    """Drop the speculation."""


@dataclass(frozen=True)
class EndTurn:
    """Deliver the turn. `closed_by` names what ended it, and `quiet_s` is how long the user had been quiet."""

    text: str
    closed_by: ClosedBy
    quiet_s: float = 0.0
    ends_session: bool = False
    is_draft: bool = False  # the second pass runs on, and may yet give a `Correction`
    is_doubtful: bool = False  # it may be in someone else's voice


@dataclass(frozen=True)
class Correction:
    """This is the better text of the turn that was last delivered."""

    text: str
    draft: str  # as it was delivered


@dataclass(frozen=True)
class Hold:
    """Pause the reply, as someone may be talking over it."""


@dataclass(frozen=True)
class Resume:
    """Play on with the reply that was held."""


@dataclass(frozen=True)
class Interrupt:
    """Cut the reply off. With `rejoins` the user was only going on, so the turn that it answers is taken back."""

    rejoins: bool = False


@dataclass(frozen=True)
class TimedOut:
    """Nobody has spoken for as long as the idle timeout, or has woken talk for as long as it may sleep."""

    was_asleep: bool = False


@dataclass(frozen=True)
class Adapted:
    """The factor on this user's waits has changed. Keep it for the next session."""

    patience: float


Action = (
    Begin
    | Overhear
    | Ignore
    | Control
    | Transcribe
    | CancelRevision
    | Judged
    | Consult
    | Discard
    | Speculate
    | Abandon
    | EndTurn
    | Correction
    | Hold
    | Resume
    | Interrupt
    | TimedOut
    | Adapted
)
