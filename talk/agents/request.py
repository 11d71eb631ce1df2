"""What one `listen`, `speak` or hook asks for."""

import math
from typing import Literal, NamedTuple

from talk.settings import Settings

# nothing: it only speaks.
# turn: the next turn, or those that are kept.
# fresh: a turn that comes after its text, with any that are kept.
# kept: only what is kept or being said, as a tool call's hook wants.
Wants = Literal["nothing", "turn", "fresh", "kept"]
# Which of the turns that a command was given it has passed on to the agent.
Taken = Literal["all", "last", "none"]

MOST_CHARACTERS = 1_000_000  # in a text


class Request(NamedTuple):
    settings: Settings
    text: str = ""
    wants: Wants = "turn"
    conversation: str = ""  # the host's id for it
    is_aside: bool = False  # the text is not the agent's reply, and so never a retry of one
    began: float = math.inf  # when the command did, so that a `talk stop` since then applies to it
    tool_started: str = ""  # the id of a tool call, from the hook before it
    tool_finished: str = ""  # the same from the hook after it

    @property
    def listens(self) -> bool:
        return self.wants in ("turn", "fresh")

    @property
    def speaks(self) -> bool:
        return bool(self.text) and self.wants != "kept" and not self.settings.silent
