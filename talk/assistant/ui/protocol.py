"""What passes between the loop and its screen."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from talk.assistant.turn_report import TurnReport


class State(Enum):
    """What the Signal Rail shows the loop to be doing."""

    IDLE = auto()
    LISTENING = auto()
    CAPTURED = auto()
    THINKING = auto()
    ACTING = auto()
    SPEAKING = auto()
    WAITING = auto()
    INTERRUPTED = auto()
    COMPLETE = auto()
    NEEDS_INPUT = auto()
    ERROR = auto()


@dataclass(frozen=True)
class Status:
    """All that the status row shows at one moment."""

    state: State = State.IDLE
    tag: str = ""  # a word for why, such as MUTED
    detail: str = ""
    level: float = 0.0  # RMS of whoever has the floor
    progress: float | None = None  # of the timer that ends next, from 0 to 1


class Key(Enum):
    """What a key press means to the loop. A whole typed line comes as a string instead."""

    ENTER = auto()  # on an empty line
    TYPING = auto()  # the line has its first character
    CLEARED = auto()
    HUSH = auto()  # a key that does nothing but interrupt
    TALK = auto()
    MUTE = auto()
    QUIT = auto()


OnKey = Callable[[Key | str], None]


class Screen(Protocol):
    """Shows the conversation, and perhaps reads the keys."""

    reads_keys: bool  # or else the loop reads lines from standard input

    def opened(self, on_key: OnKey) -> AbstractContextManager[object]:
        """Returns the context in which the screen is in use. It may call `on_key` from any thread."""

    def status(self, status: Status) -> None:
        """Shows what the loop is doing now."""

    def flash(self, state: State, detail: str = "") -> None:
        """Shows for a moment something that is over in an instant, but should be seen."""

    def live(self, text: str) -> None:
        """Shows the transcript so far. An empty text clears it."""

    def user(self, text: str) -> None:
        """Shows the user's finished turn."""

    def replying(self) -> None:
        """Begins a reply. Words may follow, and then `turn` will."""

    def word(self, word: str) -> None:
        """Shows the reply's next word."""

    def turn(self, report: TurnReport) -> None:
        """Ends the reply, and shows its report."""

    def notice(self, message: str) -> None:
        """Shows a message from talk itself."""
