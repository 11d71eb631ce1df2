"""The countdowns under way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from talk.assistant.durations import in_words
from talk.errors import TalkError

MOST_TIMERS = 10
LONGEST_S = 86_400
MOST_LABEL_CHARACTERS = 60


@dataclass(frozen=True, eq=False)
class Timer:
    ends_at: float
    seconds: float
    label: str = ""

    def __str__(self) -> str:
        name = f"timer for {in_words(self.seconds)}"
        return f"{name} ({self.label})" if self.label else name


class Timers:
    """The running timers. Nothing fires by itself: the loop polls `take_ended`."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self.running: list[Timer] = []  # the next to end is first. Replaced, never changed, as other threads read it

    def start(self, seconds: float, label: str) -> Timer:
        if not 1 <= seconds <= LONGEST_S:
            raise TalkError("that length is out of range", "A timer can run for 1 second to 24 hours.")
        if len(self.running) >= MOST_TIMERS:
            raise TalkError(f"there are {MOST_TIMERS} timers running already", "Cancel one first.")
        label = " ".join(label.split())[:MOST_LABEL_CHARACTERS]
        timer = Timer(self._now() + seconds, seconds, label)
        self.set_running([*self.running, timer])
        return timer

    def set_running(self, timers: Iterable[Timer]) -> None:
        self.running = sorted(timers, key=lambda each: each.ends_at)

    def left_s(self, timer: Timer) -> float:
        return max(timer.ends_at - self._now(), 0)

    def drop(self, timers: Iterable[Timer]) -> None:
        dropped = set(timers)
        self.running = [timer for timer in self.running if timer not in dropped]

    def take_ended(self) -> list[Timer]:
        """Removes the timers that have run out, and returns them."""
        ended = [timer for timer in self.running if not self.left_s(timer)]
        self.drop(ended)
        return ended
