"""What passes between the loop and its screen."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from talk.assistant.turn_report import TurnReport


class State(Enum):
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
    state: State = State.IDLE
    tag: str = ""  # a word for why, such as MUTED
    detail: str = ""
    level: float = 0.0  # RMS of whoever has the floor
    progress: float | None = None  # of the timer that ends next, from 0 to 1


class Key(Enum):
    """A typed line comes as a string."""

    ENTER = auto()  # on an empty line
    TYPING = auto()  # the line has its first character
    CLEARED = auto()
    HUSH = auto()  # a key that does nothing but interrupt
    TALK = auto()
    MUTE = auto()
    QUIT = auto()


OnKey = Callable[[Key | str], None]


class Screen(Protocol):
    reads_keys: bool  # or else the loop reads lines from standard input

    def opened(self, on_key: OnKey) -> AbstractContextManager[object]:
        """`on_key` may be called from any thread."""

    def status(self, status: Status) -> None: ...

    def flash(self, state: State, detail: str = "") -> None:
        """Something that is over in an instant, but should be seen."""

    def live(self, text: str) -> None:
        """The transcript so far; empty to clear it."""

    def user(self, text: str) -> None: ...

    def replying(self) -> None:
        """Words may follow, and then `turn` will."""

    def word(self, word: str) -> None: ...

    def turn(self, report: TurnReport) -> None: ...

    def notice(self, message: str) -> None: ...
