"""The row that holds the Signal Rail: which state it shows at each tick, its words and its colours."""

from collections import deque
from copy import replace
from itertools import groupby

from prompt_toolkit.formatted_text import StyleAndTextTuples
from wcwidth import wrap

from talk.assistant.ui import rail
from talk.assistant.ui.protocol import State, Status
from talk.assistant.ui.rail import Cell, Moment
from talk.notices import printable

LABEL, TAG = 12, 9  # columns before the rail's brackets, and after them
TAGS = {State.WAITING: "HOLD", State.INTERRUPTED: "CUT", State.NEEDS_INPUT: "INPUT", State.ERROR: "FAILED"}
# Of middling brightness, to be read on a dark ground or a light one.
COLOURS = {
    State.IDLE: "#808890",
    State.LISTENING: "#2bb3c0",
    State.CAPTURED: "#2bb3c0",
    State.THINKING: "#9b7fe6",
    State.ACTING: "#d99a26",
    State.SPEAKING: "#3fb56b",
    State.WAITING: "#c2a633",
    State.INTERRUPTED: "#e8743b",
    State.COMPLETE: "#3fb56b",
    State.NEEDS_INPUT: "#4d94f0",
    State.ERROR: "#e5484d",
}
WEIGHTS = {Cell.GAP: "dim", Cell.TRACK: "dim", Cell.LOW: "", Cell.MID: ""}  # the others are bold


class StatusRow:
    """`status` and `flash` may be used from any thread; the rest belongs to the one that draws."""

    def __init__(self, ascii_only: bool) -> None:
        self._glyphs = rail.ASCII_GLYPHS if ascii_only else rail.GLYPHS
        self.status = self._shown = Status()
        self._flashes: deque[Status] = deque(maxlen=3)  # any more, and the rail would be telling old news
        self._flash: Status | None = None
        self._age = self._level = self._turn = 0

    def flash(self, status: Status) -> None:
        self._flashes.append(status)

    def tick(self) -> None:
        self._age += 1
        if flash := self._flash:
            # One that another waits behind, or a countdown, gets a glimpse only.
            hurried = self._flashes or (flash.state is State.COMPLETE and self.status.state is State.ACTING)
            ticks = rail.FLASH_TICKS[State.CAPTURED if hurried else flash.state]
            self._flash = flash if self._age < ticks else None
        if not self._flash and self._flashes:
            self._flash, self._age = self._flashes.popleft(), 0
            self._turn += self._flash.state is State.CAPTURED
        status = self._flash or self.status
        if status.state is not self._shown.state:
            self._age = 0
        self._shown, self._level = status, rail.next_level(self._level, status.level)

    def fail(self) -> None:
        self._flashes.clear()
        self.status, self._flash = Status(State.ERROR, "FATAL"), None

    def fragments(self, columns: int) -> StyleAndTextTuples:
        status, colour = self._shown, COLOURS[self._shown.state]
        label, tag = status.state.name.replace("_", " "), self._tag(status)
        fitting = [width for width in rail.WIDTHS if LABEL + width + 2 + TAG <= columns]
        if not fitting:  # the tag moves in with the label, or takes its place
            tag = "" if status.state is State.THINKING else tag.split("  ")[0]
            both = f"{label} {tag}".strip()
            label, tag = (both if len(both) <= LABEL else tag).ljust(LABEL + 1), ""
        row: StyleAndTextTuples = [(f"{colour} bold", label.ljust(LABEL))]
        if columns < LABEL + 1 + rail.WIDTHS[0] + 2:
            return row
        moment = Moment(status.state, self._age, rail.WIDTHS[0], self._level, self._turn, status.progress)
        cells = rail.frame(replace(moment, width=max(fitting, default=moment.width)))
        row.append(("dim", "["))
        for weight, run in groupby(cells, lambda cell: WEIGHTS.get(cell, "bold")):
            row.append((f"{colour} {weight}", "".join(self._glyphs[cell] for cell in run)))
        row.append(("dim", "]"))
        room = columns - LABEL - len(cells) - 2
        for style, text in ((colour, tag), ("dim", printable(status.detail))):
            if text.strip() and fitting and room > 6:  # as many whole words as there is room for
                row.append((style, f"  {wrap(text, room - 2)[0]}"))
                room -= 2 + len(text)
        return row

    def _tag(self, status: Status) -> str:
        if status.state is State.THINKING:
            return f"T+{self._age / rail.TICKS_PER_S:04.1f}"
        if status.state is State.ACTING and status.progress is not None:
            return f"{int(100 * status.progress):03}%{'  MUTED' * (status.tag == 'MUTED')}"
        return status.tag if status.tag and status.state is not State.WAITING else TAGS.get(status.state, "")
