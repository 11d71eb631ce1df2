"""The row that holds the Signal Rail: which state it shows at each tick, its words and its colours."""

from collections import deque
from itertools import groupby

from prompt_toolkit.formatted_text import StyleAndTextTuples
from wcwidth import wrap

from talk.assistant.ui import rail
from talk.assistant.ui.protocol import State, Status
from talk.assistant.ui.rail import Cell, Moment
from talk.notices import printable

LABEL_COLUMNS = 12  # before the rail
TAG_COLUMNS = 9  # after it
BRACKET_COLUMNS = 2
GAP = "  "  # before the tag, and before the detail
FEWEST_TEXT_COLUMNS = 7
MOST_WAITING_FLASHES = 3  # any more, and the rail would be telling old news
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
    """Animates the row. `status` and `flash` are for any thread, and the rest for the one that draws."""

    def __init__(self, ascii_only: bool) -> None:
        self._glyphs = rail.ASCII_GLYPHS if ascii_only else rail.GLYPHS
        self.status = Status()
        self._shown = self.status
        self._waiting_flashes: deque[Status] = deque(maxlen=MOST_WAITING_FLASHES)
        self._flash: Status | None = None
        self._age_ticks = 0
        self._level = 0
        self._turns = 0  # seeds the rail's patterns

    def flash(self, status: Status) -> None:
        """Queues a status that is shown for a moment in place of the lasting one."""
        self._waiting_flashes.append(status)

    def tick(self) -> None:
        """Moves the animation on by one step."""
        self._age_ticks += 1
        if self._flash and self._age_ticks >= self._flash_ticks(self._flash):
            self._flash = None
        if not self._flash and self._waiting_flashes:
            self._flash = self._waiting_flashes.popleft()
            self._age_ticks = 0
            if self._flash.state is State.CAPTURED:
                self._turns += 1
        status = self._flash or self.status
        if status.state is not self._shown.state:
            self._age_ticks = 0
        self._shown = status
        self._level = rail.next_level(self._level, status.level)

    def fail(self) -> None:
        """Shows a fatal error from the next tick on."""
        self._waiting_flashes.clear()
        self.status = Status(State.ERROR, "FATAL")
        self._flash = None

    def fragments(self, columns: int) -> StyleAndTextTuples:
        """Returns the row for a terminal of that width: the label, the widest rail that fits, tag and detail."""
        beside_rail = LABEL_COLUMNS + BRACKET_COLUMNS + TAG_COLUMNS
        fitting_widths = [width for width in rail.WIDTHS if beside_rail + width <= columns]
        if not fitting_widths:
            return self._narrow_fragments(columns)
        rail_width = max(fitting_widths)
        colour = COLOURS[self._shown.state]
        row: StyleAndTextTuples = [(f"{colour} bold", self._label().ljust(LABEL_COLUMNS))]
        row += self._rail_fragments(rail_width)
        free_columns = columns - LABEL_COLUMNS - rail_width - BRACKET_COLUMNS
        for style, text in ((colour, self._tag()), ("dim", printable(self._shown.detail))):
            if text.strip() and free_columns >= FEWEST_TEXT_COLUMNS:
                fitting_words = wrap(text, free_columns - len(GAP))[0]
                row.append((style, GAP + fitting_words))
                free_columns -= len(GAP) + len(text)
        return row

    def _narrow_fragments(self, columns: int) -> StyleAndTextTuples:
        """Returns a row in which the tag joins the label or takes its place. The rail is left out if need be."""
        state = self._shown.state
        tag = "" if state is State.THINKING else self._tag().split(GAP)[0]
        label = f"{self._label()} {tag}".strip()
        if len(label) > LABEL_COLUMNS:
            label = tag
        label_columns = LABEL_COLUMNS + 1
        row: StyleAndTextTuples = [(f"{COLOURS[state]} bold", label.ljust(label_columns))]
        if label_columns + rail.WIDTHS[0] + BRACKET_COLUMNS <= columns:
            row += self._rail_fragments(rail.WIDTHS[0])
        return row

    def _rail_fragments(self, width: int) -> StyleAndTextTuples:
        status = self._shown
        moment = Moment(status.state, self._age_ticks, width, self._level, self._turns, status.progress)
        fragments: StyleAndTextTuples = [("dim", "[")]
        for weight, run in groupby(rail.draw(moment), lambda cell: WEIGHTS.get(cell, "bold")):
            glyphs = "".join(self._glyphs[cell] for cell in run)
            fragments.append((f"{COLOURS[status.state]} {weight}", glyphs))
        fragments.append(("dim", "]"))
        return fragments

    def _flash_ticks(self, flash: Status) -> int:
        """Returns how long the flash is shown. It gets the shortest time if it holds up another, or a countdown."""
        holds_up_countdown = flash.state is State.COMPLETE and self.status.state is State.ACTING
        if self._waiting_flashes or holds_up_countdown:
            return rail.FLASH_TICKS[State.CAPTURED]
        return rail.FLASH_TICKS[flash.state]

    def _label(self) -> str:
        return self._shown.state.name.replace("_", " ")

    def _tag(self) -> str:
        """Returns the short text after the rail: the time spent thinking, a timer's progress, or a reason."""
        status = self._shown
        if status.state is State.THINKING:
            return f"T+{self._age_ticks / rail.TICKS_PER_S:04.1f}"
        if status.state is State.ACTING and status.progress is not None:
            percent = f"{int(100 * status.progress):03}%"
            return f"{percent}{GAP}{status.tag}" if status.tag in ("MUTED", "ASLEEP") else percent
        if status.tag and status.state is not State.WAITING:
            return status.tag
        return TAGS.get(status.state, "")
