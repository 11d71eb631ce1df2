"""What a session needs of each kind of engine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from talk.audio.samples import Samples
from talk.text.directions import Direction

Message = dict[str, Any]
Schema = dict[str, Any]


class Cancel:
    """Tells a job that nobody wants its result, and breaks off whatever it is blocked in."""

    def __init__(self) -> None:
        self.requested = False
        self._hooks: list[Callable[[], object]] = []

    def request(self) -> None:
        self.requested = True
        for hook in self._hooks:
            hook()

    def on_request(self, hook: Callable[[], object]) -> None:
        self._hooks.append(hook)
        if self.requested:
            hook()


class _Never(Cancel):
    def on_request(self, hook: Callable[[], object]) -> None:
        pass


NEVER: Cancel = _Never()


@runtime_checkable
class Remote(Protocol):
    """An engine behind a socket."""

    def warm(self) -> None:
        """Have a connection ready for the next few minutes. Returns at once."""


def warm(engine: object) -> None:
    if isinstance(engine, Remote):
        engine.warm()


@dataclass(frozen=True)
class Recognized:
    text: str = ""
    confidence: float = 1.0  # the geometric mean of the tokens' probabilities
    tokens: tuple[int, ...] = ()
    rivals: tuple[tuple[str, float], ...] = ()  # the text with other last words that it may have had, and their odds
    language: str = ""  # where the engine tells
    token_times: tuple[float, ...] = ()  # likewise: about how many seconds in each word, or part of one, was heard


class Recognizer(Protocol):
    def transcribe(self, audio: Samples, draft: Recognized, cancel: Cancel) -> Recognized:
        """The words in at most 30 s of 16 kHz speech. `draft`, an earlier result for the same speech, saves time."""


class Following(Protocol):
    """One utterance of any length, recognized as it arrives."""

    def add(self, audio: Samples) -> None: ...

    def words(self, final: bool, cancel: Cancel) -> Recognized:
        """So far. Unless `final`, they come at once and may lag behind the audio."""

    def close(self) -> None: ...


@runtime_checkable
class LiveRecognizer(Recognizer, Protocol):
    def follow(self) -> Following | None: ...


@dataclass(eq=False)
class Joint:
    """Where a clause was cut because the rest was still being written. The texts on both sides of it get the same."""

    next_word: str  # as far as it was written
    left: dict[object, Any] = field(default_factory=dict)  # by each stage, for itself, to go on in the same breath


@dataclass(frozen=True)
class Delivery:
    """How a text is to be said. An engine heeds what it can, and says none of it."""

    language: str = ""
    directions: tuple[Direction, ...] = ()
    due_s: float = 0.0  # until it is to sound
    cancel: Cancel = NEVER
    joined_before: Joint | None = None
    joined_after: Joint | None = None


PLAIN = Delivery()


@dataclass(frozen=True)
class Speech:
    samples: Samples
    word_starts: tuple[float, ...] = ()  # seconds into this chunk, one for each word of `text.split()` that starts here


class Synthesizer(Protocol):
    """It may also have `speed`, and `ahead`: how many more texts it takes on meanwhile, each begun when it is given."""

    rate: int

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        """One sentence or clause, in chunks, with no silence before it."""


class Chat(Protocol):
    model: str

    def reply(self, messages: Sequence[Message], cancel: Cancel) -> Iterator[str]:
        """The reply's text as it is written."""


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str  # JSON, unless the model has made a mistake
    id: str = ""


class ToolsRefused(Exception):
    """The server takes no tools for this model. `calls_tools` is false from then on."""


@runtime_checkable
class ToolChat(Chat, Protocol):
    calls_tools: bool

    def act(self, messages: Sequence[Message], tools: Sequence[Schema], cancel: Cancel) -> Iterator[str | ToolCall]:
        """The reply's text as it is written, then its calls."""


class Embedder(Protocol):
    def embed(self, text: str) -> Samples:
        """A vector of length 1, near those of texts that mean the same."""


class TurnEar(Protocol):
    def completeness(self, audio: Samples) -> float:
        """How finished the end of this 16 kHz speech sounds, from 0 to 1."""
