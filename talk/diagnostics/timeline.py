"""`--timeline`: a self-contained page that plots each turn beside what a fixed timeout would have done with it."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import rms
from talk.errors import TalkError
from talk.session.events import SessionEvent
from talk.turn import events as e

FIXED_TIMEOUT_S = 1.0
MOST_TURNS = 200
PIXELS_PER_S, LEFT = 140, 90
LEVEL_Y, CHANCE_Y, DECISION_Y, FIXED_Y, HEIGHT = 70, 150, 175, 235, 275
MARKED = (e.Speculate, e.Abandon, e.Hold, e.Resume, e.Interrupt, e.Consult, e.Discard, e.EndTurn)
HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>talk timeline</title><style>
body{font:15px system-ui,sans-serif;margin:2em;color:#222;background:#fff}h2{font-size:1.1em;margin:2em 0 .3em}
div{overflow-x:auto}text{font-size:12px}td,th{padding:1px 14px 1px 0;text-align:left}
.voice{stroke:#2166ac;stroke-width:3}.quiet{stroke:#bbb;stroke-width:3}.grid{stroke:#e6e6e6}
.chance{fill:none;stroke:#1b7837;stroke-width:2}.mark{stroke:#555}.fixed{stroke:#b2182b;stroke-width:2}
</style><h1>Turn by turn</h1>"""


@dataclass
class _Turn:
    frames: list[tuple[float, float, bool]] = field(default_factory=list)  # time, level, voiced
    judged: list[tuple[float, e.Judged]] = field(default_factory=list)
    marks: list[tuple[float, str]] = field(default_factory=list)


class Timeline:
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
            self._turn = _Turn([(self._now, 0.0, True)])
        elif turn := self._turn:
            if isinstance(event, AudioFrame):
                turn.frames.append((self._now, rms(event.audio), event.voiced))
            elif isinstance(event, e.Judged):
                turn.judged.append((self._now, event))
            elif isinstance(event, MARKED):
                turn.marks.append((self._now, type(event).__name__.replace("EndTurn", "End").lower()))
            if isinstance(event, e.EndTurn | e.Discard):
                self._turn = None
                if turn.judged or len(turn.marks) > 1:
                    self._sections.append(_section(turn, event))
                    self._write()

    def _write(self) -> None:
        try:
            self._path.touch(0o600)  # it holds the transcripts
            self._path.write_text(HEAD + ("".join(self._sections) or "<p>No turns yet.</p>") + "</html>", "utf-8")
        except OSError as error:
            raise TalkError(f"cannot write {self._path}: {error.strerror}", "Choose a folder that exists.") from None


def _is_timeline(path: Path) -> bool:
    return b"<h1>Turn by turn</h1>" in path.read_bytes()[: 2 * len(HEAD)]


def _section(turn: _Turn, end: e.EndTurn | e.Discard) -> str:
    began = turn.frames[0][0]
    voices = [at for at, _, voiced in turn.frames if voiced]
    cuts = [
        a + FIXED_TIMEOUT_S for a, b in zip(voices, [*voices[1:], math.inf], strict=True) if b - a > FIXED_TIMEOUT_S
    ]
    fixed = "would have cut the speaker off" if len(cuts) > 1 else f"would have waited {FIXED_TIMEOUT_S:.2f} s"
    if isinstance(end, e.EndTurn):
        title, summary = (
            end.text,
            f"Closed by {end.closed_by} after {end.quiet_s:.2f} s of quiet. A fixed timeout {fixed}.",
        )
    else:
        title, summary = f"No turn: {end.reason}", "A fixed timeout would have taken it for a turn."
    rows = "".join(
        f"<tr><td>{at - began:.2f} s<td>{escape(each.verdict.intent)}<td>{each.verdict.complete:.2f}"
        f"<td>{each.window_s:.2f} s<td>{escape(each.text[-200:])}"
        for at, each in turn.judged
    )
    return (
        f"<h2>{escape(title[:300])}</h2><p>{summary}</p><div>{''.join(_plot(turn, cuts))}</div>"
        f"<table><tr><th>At<th>Intent<th>P(complete)<th>Wait<th>Words</tr>{rows}</table>"
    )


def _plot(turn: _Turn, cuts: list[float]) -> Iterator[str]:
    began, ended = turn.frames[0][0], turn.frames[-1][0]

    def x(at: float) -> int:
        return round(LEFT + (at - began) * PIXELS_PER_S)

    def line(kind: str, at: float, top: float, bottom: float) -> str:
        return f'<line class="{kind}" x1="{x(at)}" x2="{x(at)}" y1="{top:.0f}" y2="{bottom:.0f}"/>'

    def text(left: int, y: float, words: str) -> str:
        return f'<text x="{left}" y="{y:.0f}">{escape(words)}</text>'

    last = max(ended, cuts[-1])
    yield f'<svg role="img" width="{x(last) + 120}" height="{HEIGHT}">'
    for y, name in (
        (LEVEL_Y, "level"),
        (CHANCE_Y, "P(complete)"),
        (DECISION_Y + 12, "decisions"),
        (FIXED_Y + 12, "fixed timeout"),
    ):
        yield text(0, y, name)
    for second in range(int(last - began) + 1):
        yield line("grid", began + second, 0, HEIGHT - 15) + text(x(began + second), HEIGHT - 2, f"{second} s")
    for at, level, voiced in turn.frames:
        yield line(
            "voice" if voiced else "quiet", at, LEVEL_Y - 1 - max(70 + 20 * math.log10(level + 1e-9), 0), LEVEL_Y
        )
    steps = "".join(f"H{x(at)}V{CHANCE_Y - 60 * each.verdict.complete:.0f}" for at, each in turn.judged)
    yield f'<path class="chance" d="M{LEFT} {CHANCE_Y}{steps}H{x(ended)}"/>'
    for at, each in turn.judged:
        yield text(x(at) + 3, CHANCE_Y - 4 - 60 * each.verdict.complete, each.text.rpartition(" ")[2])
    for n, (at, name) in enumerate(turn.marks):
        yield line("mark", at, DECISION_Y - 10, DECISION_Y + 14 * (n % 3)) + text(
            x(at) + 3, DECISION_Y + 14 * (n % 3), name
        )
    for at in cuts:
        yield line("fixed", at, FIXED_Y - 4, FIXED_Y + 16) + text(
            x(at) + 4, FIXED_Y + 12, "end" if at == cuts[-1] else "cut off"
        )
    yield "</svg>"
