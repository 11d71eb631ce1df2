"""Draws the trade-off between waiting and cutting people off, as an SVG image with a panel for each job."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import ceil
from operator import attrgetter
from typing import NamedTuple

PANEL_WIDTH = 440
PANEL_HEIGHT = 340
LEFT, RIGHT, TOP, BOTTOM = 60, 420, 40, 290  # the edges of the plot within a panel
WAIT_STEP_MS = 500
CUT_STEP_PERCENT = 5
LINE_HEIGHT = 14
LETTER_WIDTH = 6.5
OUR_COLOUR = "#1a7f5a"
THEIR_COLOUR = "#667"


class Point(NamedTuple):
    """What one program did on the real turns."""

    job: str
    program: str
    variant: str
    mean_ms: float
    cut_percent: float

    @property
    def label(self) -> str:
        return f"{self.program} {self.variant}".strip()


def chart(points: Sequence[Point]) -> str:
    jobs = [list(each) for _, each in groupby(points, attrgetter("job"))]
    size = f'width="{PANEL_WIDTH * len(jobs)}" height="{PANEL_HEIGHT}"'
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#222">',
        f'<rect {size} fill="#fff"/>',
    ]
    for index, job in enumerate(jobs):
        shapes += [f'<g transform="translate({PANEL_WIDTH * index})">', *_Panel(job).shapes(), "</g>"]
    return "\n".join([*shapes, "</svg>\n"])


class _Panel:
    def __init__(self, points: Sequence[Point]) -> None:
        self._points = points
        self._longest_ms = WAIT_STEP_MS * ceil(max(point.mean_ms for point in points) / WAIT_STEP_MS)
        self._most_percent = CUT_STEP_PERCENT * (
            int(max(point.cut_percent for point in points)) // CUT_STEP_PERCENT + 1
        )

    def shapes(self) -> Iterator[str]:
        yield _text(LEFT, TOP - 18, self._points[0].job, 'font-size="15" font-weight="bold"')
        yield from self._axes()
        yield from self._marks()

    def _x(self, wait_ms: float) -> float:
        return LEFT + (RIGHT - LEFT) * wait_ms / self._longest_ms

    def _y(self, percent: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * percent / self._most_percent

    def _axes(self) -> Iterator[str]:
        for wait_ms in range(0, self._longest_ms + 1, WAIT_STEP_MS):
            yield _text(self._x(wait_ms), BOTTOM + 18, f"{wait_ms / 1000:g}", 'text-anchor="middle"')
        for percent in range(0, self._most_percent + 1, CUT_STEP_PERCENT):
            yield f'<path d="M{LEFT} {self._y(percent):.0f}H{RIGHT}" stroke="#ddd"/>'
            yield _text(LEFT - 6, self._y(percent) + 4, f"{percent}%", 'text-anchor="end"')
        yield _text((LEFT + RIGHT) / 2, BOTTOM + 38, "Mean wait, in seconds", 'text-anchor="middle"')
        yield _text(-(TOP + BOTTOM) / 2, 16, "Turns cut off", 'text-anchor="middle" transform="rotate(-90)"')

    def _marks(self) -> Iterator[str]:
        """Yields a dot and a label for each point. A label moves up until it is clear of those before it."""
        taken: list[tuple[float, float, float]] = []  # the left edge, right edge and baseline of each label
        for point in sorted(self._points, key=lambda point: (point.cut_percent, -point.mean_ms)):
            x = self._x(point.mean_ms)
            y = self._y(point.cut_percent)
            width = LETTER_WIDTH * len(point.label)
            left = min(x + 3, RIGHT - width)
            baseline = y - 8
            while any(
                left < end and start < left + width and abs(baseline - at) < LINE_HEIGHT for start, end, at in taken
            ):
                baseline -= LINE_HEIGHT
            taken.append((left, left + width, baseline))
            colour = OUR_COLOUR if point.program.startswith("talk") else THEIR_COLOUR
            yield f'<path d="M{x:.0f} {y:.0f}V{baseline:.0f}" stroke="{colour}"/>'
            yield f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="{colour}"/>'
            yield _text(left, baseline, point.label, f'fill="{colour}"')


def _text(x: float, y: float, text: str, attributes: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{text}</text>'
