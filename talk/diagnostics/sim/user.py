"""The simulated user: asks, perhaps talks over the reply, perhaps asks again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from talk.audio.samples import Samples, resampled
from talk.diagnostics.sim.room import Room
from talk.tts.synthesizer import Synthesizer

QUESTION = "What is the capital of France?"
STEP_MS, STEP_AFTER_S = 10, 1.0


def spoken(synthesizer: Synthesizer, text: str, rate: int) -> Samples:
    return resampled(np.concatenate([chunk.samples for chunk in synthesizer.synthesize(text)]), synthesizer.rate, rate)


@dataclass
class User:
    question: Samples
    barge: Samples | None = None
    barge_after_s: float = 1.2
    again: Samples | list[Samples] = field(default_factory=list)
    echo_step: bool = False
    injected_at: float | None = None

    def script(self, room: Room, ready: Callable[[], bool], idle: Callable[[], bool]) -> Iterator[None]:
        first_delay = room.echo_ms
        for _ in self._turns(room, ready, idle):
            room.echo_ms = first_delay + STEP_MS * (self.echo_step and room.sounded_s > STEP_AFTER_S)
            yield

    def _turns(self, room: Room, ready: Callable[[], bool], idle: Callable[[], bool]) -> Iterator[None]:
        def until_answered(or_else: Callable[[], bool] = lambda: False) -> Iterator[None]:
            idle_since = room.now
            while room.now - idle_since < 1 and not or_else():
                idle_since = idle_since if idle() else room.now
                yield

        while not ready():
            yield
        yield from room.wait(1)
        yield from room.say(self.question)
        if self.barge is not None:
            yield from until_answered(lambda: room.sounded_s >= self.barge_after_s)
            self.injected_at = room.now
            yield from room.say(self.barge)
        yield from until_answered()
        for again in self.again if isinstance(self.again, list) else [self.again]:
            self.injected_at = room.now
            yield from room.say(again)
            yield from until_answered()
