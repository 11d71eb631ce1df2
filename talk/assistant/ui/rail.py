"""The Signal Rail's cells: input on the left, processing in the middle, output on the right.

A frame is a pure function of the state, the ticks since it was entered, the width, the level and a seed.
"""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from talk.assistant.ui.protocol import State

TICKS_PER_S = 12
WIDTHS = (25, 37, 49, 61)
SIDE_ZONE = 0.28
TOP_LEVEL = 4
QUIET_DB, STEP_DB = -50, 8
# How long each of the states that are over in an instant is shown.
FLASH_TICKS = {State.CAPTURED: 3, State.ACTING: 6, State.INTERRUPTED: 9, State.COMPLETE: 8, State.ERROR: 18}
SATURATED_TICKS, FRACTURE_TICK = 2, 4


class Cell(IntEnum):
    GAP = 0
    TRACK = 1
    LOW = 2
    MID = 3
    HIGH = 4
    HEAD = 5
    BOUNDARY = 6
    CUT = 7
    BREAK = 8


GLYPHS, ASCII_GLYPHS = " ─▪■█▐│┃╳", " -.=#>|!X"
ReadState = Iterator[tuple[int, Cell]]


@dataclass(frozen=True)
class Moment:
    state: State
    age: int  # in ticks
    width: int
    level: int = 0
    seed: int = 0
    progress: float | None = None

    @property
    def side(self) -> int:
        """The width of the input zone, and of the output zone."""
        return round(SIDE_ZONE * self.width)

    @property
    def output(self) -> int:
        """Where the output zone starts."""
        return self.width - self.side


def frame(moment: Moment) -> list[Cell]:
    marks = dict(_PAINTERS[moment.state](moment))
    return [marks.get(place, Cell.TRACK) for place in range(moment.width)]


def next_level(shown: int, rms: float) -> int:
    """Rises by two steps a tick at most and falls by one, which keeps syllables from flickering."""
    level = math.ceil((20 * math.log10(rms) - QUIET_DB) / STEP_DB) if rms > 0 else 0
    return max(min(level, shown + 2, TOP_LEVEL), shown - 1, 0)


def _idle(moment: Moment) -> ReadState:
    yield from ()


def _swell(moment: Moment, level: int) -> ReadState:
    origin = moment.side // 2
    reach = math.ceil(level / TOP_LEVEL * ((moment.side - 1) // 2))
    for offset in range(-reach, reach + 1):
        height = min(level, 3) - 3 * abs(offset) // (reach + 1)
        yield origin + offset, Cell(Cell.TRACK + max(height, 1))


def _listening(moment: Moment) -> ReadState:
    return _swell(moment, moment.level)


def _captured(moment: Moment) -> ReadState:
    """What was heard collapses to a point, at the door of the processing zone."""
    left = moment.side * min(moment.age + 1, 3) // 3 - 1
    for place in range(left, moment.side):
        yield place, Cell.MID if left < moment.side - 1 else Cell.HIGH


@lru_cache(maxsize=8)
def _field(seed: int, sweep: int, length: int) -> list[Cell]:
    draw = random.Random(f"{seed} {sweep}").random  # the one method whose results Python promises to keep
    return [(Cell.TRACK, Cell.TRACK, Cell.LOW, Cell.LOW, Cell.MID)[int(5 * draw())] for _ in range(length)]


def _thinking(moment: Moment) -> ReadState:
    length = moment.output - moment.side
    sweep, head = divmod(moment.age, length)
    yield from enumerate(_field(moment.seed, sweep, length)[head:], moment.side + head)
    yield moment.side + head, Cell.HEAD


def _acting(moment: Moment) -> ReadState:
    if moment.progress is None:
        start = moment.side + 2 * moment.age % (moment.output - moment.side - 2)
        yield from zip(range(start, start + 3), (Cell.MID, Cell.HIGH, Cell.MID), strict=True)
        return
    done = int(moment.progress * moment.width)
    yield from ((place, Cell.MID) for place in range(done))
    yield done, Cell.HEAD


def _speaking(moment: Moment) -> ReadState:
    """Packets leave to the right, the closer together the louder the voice is."""
    yield moment.output, Cell.LOW
    if moment.level:
        spacing = (0, 12, 6, 6, 4)[moment.level]  # each divides 12, so a packet keeps its place as the level changes
        tail = (Cell.HEAD, Cell.MID if moment.level > 2 else Cell.LOW, Cell.LOW)
        for place in range(moment.side):
            if (behind := (moment.age - place) % spacing) < len(tail) and place <= moment.age:
                yield moment.output + place, tail[behind]


def _waiting(moment: Moment) -> ReadState:
    for place, cell in enumerate(_field(moment.seed, -1, moment.output - 1)):
        yield place, min(cell, Cell.LOW)
    yield moment.output - 1, Cell.CUT if moment.age // 4 % 2 else Cell.BOUNDARY


def _interrupted(moment: Moment) -> ReadState:
    end = moment.side + (moment.output - moment.side) * max(3 - moment.age, 0) // 3
    yield from ((place, Cell.MID) for place in range(end))
    yield end, Cell.CUT


def _complete(moment: Moment) -> ReadState:
    head = (moment.age + 1) * moment.width // FLASH_TICKS[State.COMPLETE] - 1
    yield from zip(range(head, -1, -1), (Cell.HIGH, Cell.MID, Cell.MID, Cell.LOW, Cell.LOW), strict=False)


def _needs_input(moment: Moment) -> ReadState:
    """Control is back at the input zone."""
    yield from _swell(moment, moment.age // 6 % 2 * 2)
    yield moment.side, Cell.BOUNDARY


def _error(moment: Moment) -> ReadState:
    if moment.age < FRACTURE_TICK:
        yield from ((place, Cell.HIGH if moment.age < SATURATED_TICKS else Cell.GAP) for place in range(moment.width))
        return
    for place, cell in enumerate(_field(moment.seed, -2, moment.width)):
        yield place, {Cell.LOW: Cell.MID, Cell.MID: Cell.GAP}.get(cell, cell)
    yield from zip(range(moment.width // 2 - 1, moment.width), (Cell.GAP, Cell.BREAK, Cell.GAP), strict=False)


_PAINTERS: dict[State, Callable[[Moment], ReadState]] = {
    State.IDLE: _idle,
    State.LISTENING: _listening,
    State.CAPTURED: _captured,
    State.THINKING: _thinking,
    State.ACTING: _acting,
    State.SPEAKING: _speaking,
    State.WAITING: _waiting,
    State.INTERRUPTED: _interrupted,
    State.COMPLETE: _complete,
    State.NEEDS_INPUT: _needs_input,
    State.ERROR: _error,
}
