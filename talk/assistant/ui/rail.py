"""The Signal Rail's cells: input on the left, processing in the middle, output on the right.

The cells are a pure function of the state, the ticks since it was entered, the width, the level and a seed.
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
SIDE_ZONE_SHARE = 0.28
TOP_LEVEL = 4
QUIET_DB = -50  # level 0
STEP_DB = 8  # from one level to the next
# How long each of the states that are over in an instant is shown.
FLASH_TICKS = {State.CAPTURED: 3, State.ACTING: 6, State.INTERRUPTED: 9, State.COMPLETE: 8, State.ERROR: 18}
# An error lights every cell, then blanks them, and then shows the rail broken.
SATURATED_TICKS = 2
FRACTURE_TICK = 4
COLLAPSE_TICKS = 3  # for a bar to shrink, when a turn is captured or a reply is interrupted
WAITING_BLINK_TICKS = 4
INPUT_BLINK_TICKS = 6
PACKET_SPACING_BY_LEVEL = (0, 12, 6, 6, 4)  # each divides 12, so a packet keeps its place as the level changes
# These select random patterns that no sweep of the thinking state has.
WAITING_PATTERN = -1
ERROR_PATTERN = -2


class Cell(IntEnum):
    """What one column of the rail shows. The value is an index into the glyphs."""

    GAP = 0
    TRACK = 1
    LOW = 2
    MID = 3
    HIGH = 4
    HEAD = 5
    BOUNDARY = 6
    CUT = 7
    BREAK = 8


GLYPHS = " ─▪■█▐│┃╳"
ASCII_GLYPHS = " -.=#>|!X"
Marks = Iterator[tuple[int, Cell]]  # columns and their cells; a later mark covers an earlier one


@dataclass(frozen=True)
class Moment:
    """All that the rail's cells depend on at one tick."""

    state: State
    age: int  # in ticks
    width: int
    level: int = 0
    seed: int = 0
    progress: float | None = None

    @property
    def side_width(self) -> int:
        """The width of the input zone, and of the output zone."""
        return round(SIDE_ZONE_SHARE * self.width)

    @property
    def output_start(self) -> int:
        """Where the output zone starts."""
        return self.width - self.side_width

    @property
    def middle_width(self) -> int:
        """The width of the processing zone."""
        return self.output_start - self.side_width


def draw(moment: Moment) -> list[Cell]:
    """Returns a cell for each column. What the state does not mark is bare track."""
    marks = dict(_PAINTERS[moment.state](moment))
    return [marks.get(column, Cell.TRACK) for column in range(moment.width)]


def next_level(shown: int, rms: float) -> int:
    """Returns the level to show. It rises by two a tick at most and falls by one, so that syllables do not flicker."""
    level = math.ceil((20 * math.log10(rms) - QUIET_DB) / STEP_DB) if rms > 0 else 0
    capped = min(level, shown + 2, TOP_LEVEL)
    return max(capped, shown - 1, 0)


def _bar(start: int, end: int, cell: Cell) -> Marks:
    for column in range(start, end):
        yield column, cell


def _idle(moment: Moment) -> Marks:
    yield from ()


def _level_meter(moment: Moment, level: int) -> Marks:
    """Draws a hump in the input zone, which grows wider and taller with the level."""
    centre = moment.side_width // 2
    reach = math.ceil(level / TOP_LEVEL * ((moment.side_width - 1) // 2))
    for offset in range(-reach, reach + 1):
        height = min(level, 3) - 3 * abs(offset) // (reach + 1)
        yield centre + offset, Cell(Cell.TRACK + max(height, 1))


def _listening(moment: Moment) -> Marks:
    return _level_meter(moment, moment.level)


def _captured(moment: Moment) -> Marks:
    """Shrinks a bar across the input zone to a point, next to the processing zone."""
    step = min(moment.age + 1, COLLAPSE_TICKS)
    start = moment.side_width * step // COLLAPSE_TICKS - 1
    is_point = start >= moment.side_width - 1
    return _bar(start, moment.side_width, Cell.HIGH if is_point else Cell.MID)


@lru_cache(maxsize=8)
def _random_pattern(seed: int, number: int, length: int) -> list[Cell]:
    """Returns scattered cells, which are always the same for the same arguments."""
    choices = (Cell.TRACK, Cell.TRACK, Cell.LOW, Cell.LOW, Cell.MID)
    uniform = random.Random(f"{seed} {number}").random  # the one method whose results Python promises to keep
    return [choices[int(len(choices) * uniform())] for _ in range(length)]


def _thinking(moment: Moment) -> Marks:
    """Sweeps a head across the processing zone, wiping out a new pattern each time."""
    sweep, offset = divmod(moment.age, moment.middle_width)
    pattern = _random_pattern(moment.seed, sweep, moment.middle_width)
    head = moment.side_width + offset
    yield from enumerate(pattern[offset:], head)
    yield head, Cell.HEAD


def _acting(moment: Moment) -> Marks:
    """Draws a progress bar, or if the progress is unknown a packet that crosses the processing zone."""
    if moment.progress is None:
        offset = 2 * moment.age % (moment.middle_width - 2)
        yield from enumerate((Cell.MID, Cell.HIGH, Cell.MID), moment.side_width + offset)
        return
    done = int(moment.progress * moment.width)
    yield from _bar(0, done, Cell.MID)
    yield done, Cell.HEAD


def _speaking(moment: Moment) -> Marks:
    """Sends packets out to the right, the closer together the louder the voice is."""
    yield moment.output_start, Cell.LOW
    if not moment.level:
        return
    spacing = PACKET_SPACING_BY_LEVEL[moment.level]
    packet = (Cell.HEAD, Cell.MID if moment.level > 2 else Cell.LOW, Cell.LOW)
    for offset in range(moment.side_width):
        behind_head = (moment.age - offset) % spacing
        if behind_head < len(packet) and offset <= moment.age:
            yield moment.output_start + offset, packet[behind_head]


def _waiting(moment: Moment) -> Marks:
    """Draws a still pattern, held back by a blinking barrier in front of the output zone."""
    barrier = moment.output_start - 1
    for column, cell in enumerate(_random_pattern(moment.seed, WAITING_PATTERN, barrier)):
        yield column, min(cell, Cell.LOW)
    yield barrier, Cell.CUT if _is_lit(moment, WAITING_BLINK_TICKS) else Cell.BOUNDARY


def _interrupted(moment: Moment) -> Marks:
    """Pulls a cut-off bar back to the input zone."""
    ticks_left = max(COLLAPSE_TICKS - moment.age, 0)
    end = moment.side_width + moment.middle_width * ticks_left // COLLAPSE_TICKS
    yield from _bar(0, end, Cell.MID)
    yield end, Cell.CUT


def _complete(moment: Moment) -> Marks:
    """Runs a packet with a fading tail along the whole rail, once."""
    head = (moment.age + 1) * moment.width // FLASH_TICKS[State.COMPLETE] - 1
    yield from zip(range(head, -1, -1), (Cell.HIGH, Cell.MID, Cell.MID, Cell.LOW, Cell.LOW), strict=False)


def _needs_input(moment: Moment) -> Marks:
    """Blinks the input zone, to show that it is the user's turn."""
    level = 2 if _is_lit(moment, INPUT_BLINK_TICKS) else 0
    yield from _level_meter(moment, level)
    yield moment.side_width, Cell.BOUNDARY


def _error(moment: Moment) -> Marks:
    if moment.age < FRACTURE_TICK:
        yield from _bar(0, moment.width, Cell.HIGH if moment.age < SATURATED_TICKS else Cell.GAP)
        return
    broken = {Cell.LOW: Cell.MID, Cell.MID: Cell.GAP}
    for column, cell in enumerate(_random_pattern(moment.seed, ERROR_PATTERN, moment.width)):
        yield column, broken.get(cell, cell)
    yield from enumerate((Cell.GAP, Cell.BREAK, Cell.GAP), moment.width // 2 - 1)


def _is_lit(moment: Moment, blink_ticks: int) -> bool:
    """Returns whether something that is off and on for so many ticks each is on now."""
    return moment.age // blink_ticks % 2 == 1


_PAINTERS: dict[State, Callable[[Moment], Marks]] = {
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
