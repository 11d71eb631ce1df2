"""The latest turns and replies of all the agents, for `talk watch` to show."""

import time

from talk.agents.identity import spoken_name
from talk.agents.outcome import MAYBE_ANOTHER_AGENT, MAYBE_SOMEONE_ELSE
from talk.agents.snapshot import Line, LineKind
from talk.agents.turn_router import Remark

MOST_LINES = 10
LONGEST_TEXT = 1000  # characters
KINDS_BY_DOUBT: dict[str, LineKind] = {"": "turn", MAYBE_SOMEONE_ELSE: "doubtful", MAYBE_ANOTHER_AGENT: "unaddressed"}


class History:
    def __init__(self) -> None:
        self.lines: tuple[Line, ...] = ()

    def add(self, kind: LineKind, agent: str, text: str) -> None:
        if len(text) > LONGEST_TEXT:
            text = f"{text[:LONGEST_TEXT]}…"
        if text:
            line = Line(time.time(), kind, spoken_name(agent) if agent else "", text)
            self.lines = (*self.lines, line)[-MOST_LINES:]

    def add_turn(self, agent: str, text: str, doubt: str) -> None:
        self.add(KINDS_BY_DOUBT[doubt], agent, text)

    def add_remark(self, remark: Remark) -> None:
        self.add("held", "", remark.held)
        self.add("remark", "", remark.text)
