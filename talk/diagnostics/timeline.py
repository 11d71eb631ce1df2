"""Writes the `--timeline` page, which plots each turn beside what a fixed timeout would have done with it."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import rms
from talk.errors import TalkError
from talk.fs import read_start, write_atomic
from talk.session.events import SessionEvent
from talk.turn import events as e

FIXED_TIMEOUT_S = 1.0
MOST_TURNS = 200
TITLE_CHARACTERS = 300
ROW_CHARACTERS = 200
DECISIONS = (e.Speculate, e.Abandon, e.Hold, e.Resume, e.Interrupt, e.Consult, e.Discard, e.EndTurn)

# The plot's layout, in pixels. Each of its four rows is placed by its baseline.
PIXELS_PER_S = 140
LEFT_MARGIN = 90
RIGHT_MARGIN = 120
HEIGHT = 275
LEVEL_Y = 70
PROBABILITY_Y = 150
DECISION_Y = 175
FIXED_TIMEOUT_Y = 235
LEVEL_RANGE_DB = 70  # at a pixel for each
PROBABILITY_HEIGHT = 60
TEXT_HEIGHT = 12
LINE_HEIGHT = 14
DECISION_LINES = 3  # over which the labels are staggered, so that they do not overlap
HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>talk timeline</title><style>
body{font:15px system-ui,sans-serif;margin:2em;color:#222;background:#fff}h2{font-size:1.1em;margin:2em 0 .3em}
div{overflow-x:auto}text{font-size:12px}td,th{padding:1px 14px 1px 0;text-align:left}
.voice{stroke:#2166ac;stroke-width:3}.quiet{stroke:#bbb;stroke-width:3}.grid{stroke:#e6e6e6}
.chance{fill:none;stroke:#1b7837;stroke-width:2}.mark{stroke:#555}.fixed{stroke:#b2182b;stroke-width:2}
</style><h1>Turn by turn</h1>"""


class _Level(NamedTuple):
    """How loud one frame was, and whether it was speech."""

    at: float
    rms: float
    voiced: bool


@dataclass
class _Turn:
    """What happened during one utterance, each with its time."""

    levels: list[_Level]
    judgements: list[tuple[float, e.Judged]] = field(default_factory=list)
    decisions: list[tuple[float, str]] = field(default_factory=list)


class Timeline:
    """Observes a session, and writes the page anew after each turn."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._now = 0.0
        self._turn: _Turn | None = None
        self._sections: deque[str] = deque(maxlen=MOST_TURNS)
        if path.suffix.lower() not in (".html", ".htm"):
            raise TalkError(f"the timeline is a web page, and would overwrite {path}", "End its name in .html.")
        # An agent may give this flag outside its sandbox, so it must not be a way to destroy other files.
        if path.exists() and not (path.is_file() and _is_timeline(path)):
            raise TalkError(f"{path} is there already, and is not a timeline", "Choose another name.")
        self._write()

    def __call__(self, event: SessionEvent) -> None:
        if isinstance(event, AudioFrame):
            self._now = event.at
        if isinstance(event, e.Begin):
            self._turn = _Turn([_Level(self._now, rms=0.0, voiced=True)])
        elif self._turn:
            self._record(self._turn, event)

    def _record(self, turn: _Turn, event: SessionEvent) -> None:
        if isinstance(event, AudioFrame):
            turn.levels.append(_Level(self._now, rms(event.audio), event.voiced))
        elif isinstance(event, e.Judged):
            turn.judgements.append((self._now, event))
        elif isinstance(event, DECISIONS):
            label = "end" if isinstance(event, e.EndTurn) else type(event).__name__.lower()
            turn.decisions.append((self._now, label))
        if isinstance(event, e.EndTurn | e.Discard):
            self._finish(turn, event)

    def _finish(self, turn: _Turn, end: e.EndTurn | e.Discard) -> None:
        """Adds the turn to the page, unless nothing happened in it but its end."""
        self._turn = None
        if turn.judgements or len(turn.decisions) > 1:
            self._sections.append(_section(turn, end))
            self._write()

    def _write(self) -> None:
        body = "".join(self._sections) or "<p>No turns yet.</p>"
        try:
            write_atomic(self._path, f"{HEAD}{body}</html>".encode(errors="replace"))
        except OSError as error:
            raise TalkError(f"cannot write {self._path}: {error.strerror}", "Choose a folder that exists.") from None


def _is_timeline(path: Path) -> bool:
    return b"<h1>Turn by turn</h1>" in read_start(path, 2 * len(HEAD))


def _section(turn: _Turn, end: e.EndTurn | e.Discard) -> str:
    """Returns the HTML for one turn: its words, how it ended, its plot and its judgements."""
    timeouts = _fixed_timeouts(turn)
    if isinstance(end, e.EndTurn):
        title = end.text
        fixed = "would have cut the speaker off" if len(timeouts) > 1 else f"would have waited {FIXED_TIMEOUT_S:.2f} s"
        summary = f"Closed by {end.closed_by} after {end.quiet_s:.2f} s of quiet. A fixed timeout {fixed}."
    else:
        title = f"No turn: {end.reason}"
        summary = "A fixed timeout would have taken it for a turn."
    heading = escape(title[:TITLE_CHARACTERS])
    plot = _Plot(turn, timeouts).svg()
    return f"<h2>{heading}</h2><p>{summary}</p><div>{plot}</div>{_judgement_table(turn)}"


def _fixed_timeouts(turn: _Turn) -> list[float]:
    """Returns each time at which a fixed timeout would have ended the turn. All but the last cut the speaker off."""
    voiced_times = [level.at for level in turn.levels if level.voiced]
    voiced_times.append(math.inf)
    return [at + FIXED_TIMEOUT_S for at, next_at in pairwise(voiced_times) if next_at - at > FIXED_TIMEOUT_S]


def _judgement_table(turn: _Turn) -> str:
    began = turn.levels[0].at
    rows = "".join(
        f"<tr><td>{at - began:.2f} s<td>{escape(judged.verdict.request.intent)}<td>{judged.verdict.complete:.2f}"
        f"<td>{judged.window_s:.2f} s<td>{escape(judged.text[-ROW_CHARACTERS:])}"
        for at, judged in turn.judgements
    )
    return f"<table><tr><th>At<th>Intent<th>P(complete)<th>Wait<th>Words</tr>{rows}</table>"


class _Plot:
    """Draws one turn as SVG: its level, its probability of being complete, the decisions, and the fixed timeout."""

    def __init__(self, turn: _Turn, timeouts: list[float]) -> None:
        self._turn = turn
        self._timeouts = timeouts
        self._began = turn.levels[0].at
        self._ended = turn.levels[-1].at
        self._plotted_until = max(self._ended, timeouts[-1])

    def svg(self) -> str:
        shapes = [
            *self._row_labels(),
            *self._grid(),
            *self._levels(),
            *self._probabilities(),
            *self._decisions(),
            *self._timeout_marks(),
        ]
        width = self._x(self._plotted_until) + RIGHT_MARGIN
        return f'<svg role="img" width="{width}" height="{HEIGHT}">{"".join(shapes)}</svg>'

    def _row_labels(self) -> Iterator[str]:
        yield _text(0, LEVEL_Y, "level")
        yield _text(0, PROBABILITY_Y, "P(complete)")
        yield _text(0, DECISION_Y + TEXT_HEIGHT, "decisions")
        yield _text(0, FIXED_TIMEOUT_Y + TEXT_HEIGHT, "fixed timeout")

    def _grid(self) -> Iterator[str]:
        for second in range(int(self._plotted_until - self._began) + 1):
            x = self._x(self._began + second)
            yield _vertical_line("grid", x, top=0, bottom=HEIGHT - 15)
            yield _text(x, HEIGHT - 2, f"{second} s")

    def _levels(self) -> Iterator[str]:
        for level in self._turn.levels:
            decibels = 20 * math.log10(level.rms + 1e-9)
            bar_height = max(LEVEL_RANGE_DB + decibels, 0)
            style = "voice" if level.voiced else "quiet"
            yield _vertical_line(style, self._x(level.at), top=LEVEL_Y - 1 - bar_height, bottom=LEVEL_Y)

    def _probabilities(self) -> Iterator[str]:
        """Draws a line that steps at each judgement, and labels the step with the last word that was judged."""
        steps = []
        labels = []
        for at, judged in self._turn.judgements:
            x = self._x(at)
            y = PROBABILITY_Y - PROBABILITY_HEIGHT * judged.verdict.complete
            steps.append(f"H{x}V{y:.0f}")
            last_word = judged.text.rpartition(" ")[2]
            labels.append(_text(x + 3, y - 4, last_word))
        yield f'<path class="chance" d="M{LEFT_MARGIN} {PROBABILITY_Y}{"".join(steps)}H{self._x(self._ended)}"/>'
        yield from labels

    def _decisions(self) -> Iterator[str]:
        for index, (at, label) in enumerate(self._turn.decisions):
            x = self._x(at)
            y = DECISION_Y + LINE_HEIGHT * (index % DECISION_LINES)
            yield _vertical_line("mark", x, top=DECISION_Y - 10, bottom=y)
            yield _text(x + 3, y, label)

    def _timeout_marks(self) -> Iterator[str]:
        for at in self._timeouts:
            x = self._x(at)
            label = "end" if at == self._timeouts[-1] else "cut off"
            yield _vertical_line("fixed", x, top=FIXED_TIMEOUT_Y - 4, bottom=FIXED_TIMEOUT_Y + 16)
            yield _text(x + 4, FIXED_TIMEOUT_Y + TEXT_HEIGHT, label)

    def _x(self, at: float) -> int:
        return round(LEFT_MARGIN + (at - self._began) * PIXELS_PER_S)


def _vertical_line(style: str, x: int, top: float, bottom: float) -> str:
    return f'<line class="{style}" x1="{x}" x2="{x}" y1="{top:.0f}" y2="{bottom:.0f}"/>'


def _text(x: int, y: float, words: str) -> str:
    return f'<text x="{x}" y="{y:.0f}">{escape(words)}</text>'
