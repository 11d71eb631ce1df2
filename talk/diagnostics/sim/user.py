"""Plays the user in the simulated room, who asks, perhaps talks over the reply, and perhaps asks again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from talk.audio.samples import Samples
from talk.diagnostics.sim.room import Room

QUESTION = "What is the capital of France?"
ECHO_STEP_MS = 10  # by which the echo's delay grows
ECHO_STEP_AFTER_S = 1.0  # of the reply
OPENING_PAUSE_S = 1
ANSWERED_AFTER_S = 1  # for which the assistant has been idle


@dataclass
class User:
    """What the simulated user says, and when."""

    question: Samples
    barge: Samples | None = None  # said over the reply
    barge_after_s: float = 1.2
    again: list[Samples] = field(default_factory=list)  # each is said once the reply before it is over
    echo_step: bool = False
    injected_at: float | None = None  # when the latest utterance after the question began

    def script(self, room: Room, ready: Callable[[], bool], idle: Callable[[], bool]) -> Iterator[None]:
        """Returns a script for the room. `ready` and `idle` tell whether the assistant has loaded, and is idle."""
        first_delay_ms = room.echo_ms
        for _ in self._take_turns(room, ready, idle):
            if self.echo_step and room.sounded_s > ECHO_STEP_AFTER_S:
                room.echo_ms = first_delay_ms + ECHO_STEP_MS
            else:
                room.echo_ms = first_delay_ms
            yield

    def _take_turns(self, room: Room, ready: Callable[[], bool], idle: Callable[[], bool]) -> Iterator[None]:
        while not ready():
            yield
        yield from room.wait(OPENING_PAUSE_S)
        yield from room.say(self.question)
        if self.barge is not None:
            yield from _await_answer(room, idle, or_until=lambda: room.sounded_s >= self.barge_after_s)
            self.injected_at = room.now
            yield from room.say(self.barge)
        yield from _await_answer(room, idle)
        for follow_up in self.again:
            self.injected_at = room.now
            yield from room.say(follow_up)
            yield from _await_answer(room, idle)


def _await_answer(room: Room, idle: Callable[[], bool], or_until: Callable[[], bool] = lambda: False) -> Iterator[None]:
    """A step of a script: it lasts until the assistant has been idle for a while, or the other condition holds."""
    idle_since = room.now
    while room.now - idle_since < ANSWERED_AFTER_S and not or_until():
        if not idle():
            idle_since = room.now
        yield
