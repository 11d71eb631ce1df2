"""What the policy is told, and what it decides. Times are seconds of microphone."""

from dataclasses import dataclass

from talk.turn.end_of_turn import Verdict

FAILURE = "failure"


@dataclass(frozen=True)
class Frame:
    at: float
    voiced: bool
    echo_due: bool = False
    probability: float = 1.0  # of speech, by the detector


@dataclass(frozen=True)
class Words:
    """The transcript of the open utterance, as far as `upto`."""

    text: str
    upto: float
    confidence: float = 1.0
    alternatives: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Failed:
    """In place of `Words`: the recognizer could give none."""


@dataclass(frozen=True)
class TurnProbability:
    """How finished the utterance sounded at `upto`."""

    complete: float
    upto: float


@dataclass(frozen=True)
class Opinion:
    """The chat model's answer to a `Consult`; None if it gave none."""

    text: str
    has_detail: bool | None


@dataclass(frozen=True)
class Pressed:
    """The push-to-talk key."""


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


@dataclass(frozen=True)
class Spoke:
    """A word of the reply has started to sound."""

    word: str


@dataclass(frozen=True)
class Closing:
    """The reply is so near its end that a voice need not hold it."""


@dataclass(frozen=True)
class ReplyEnded:
    pass


Event = (
    Frame
    | Words
    | Failed
    | TurnProbability
    | Opinion
    | Pressed
    | Sent
    | Typing
    | ReplyBegan
    | Spoke
    | Closing
    | ReplyEnded
)


@dataclass(frozen=True)
class Begin:
    """Record an utterance, from a little before now."""


@dataclass(frozen=True)
class Transcribe:
    """Recognize the utterance as it stands, in place of any attempt under way."""

    paused: bool


@dataclass(frozen=True)
class Judged:
    """The turn so far, and the quiet that would end it."""

    text: str
    verdict: Verdict
    window_s: float


@dataclass(frozen=True)
class Consult:
    """Ask the chat model whether one of the verdict's candidates is the detail that the request needs."""

    text: str
    verdict: Verdict


@dataclass(frozen=True)
class Discard:
    """The utterance was no turn, or with the reason `FAILURE` could not be recognized."""

    reason: str


@dataclass(frozen=True)
class Speculate:
    text: str


@dataclass(frozen=True)
class Abandon:
    """Drop the speculation."""


@dataclass(frozen=True)
class EndTurn:
    text: str
    closed_by: str
    quiet_s: float = 0.0
    ends_session: bool = False


@dataclass(frozen=True)
class Hold:
    pass


@dataclass(frozen=True)
class Resume:
    pass


@dataclass(frozen=True)
class Interrupt:
    """`rejoins`: the user was only going on, so the turn that this reply answers is taken back."""

    rejoins: bool = False


@dataclass(frozen=True)
class TimedOut:
    pass


Action = (
    Begin
    | Transcribe
    | Judged
    | Consult
    | Discard
    | Speculate
    | Abandon
    | EndTurn
    | Hold
    | Resume
    | Interrupt
    | TimedOut
)
