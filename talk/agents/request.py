"""What one `listen`, `speak` or hook asks for."""

import math
from typing import Literal, NamedTuple

from talk.settings import Settings

# nothing: it only speaks.
# turn: the next turn, or those that are kept.
# fresh: a turn that comes after its text, with any that are kept.
# kept: only what is kept or being said, as a tool call's hook wants.
Wants = Literal["nothing", "turn", "fresh", "kept"]
# What a tool call would do, as the hook before it says. Empty for any other request.
# speaks: it is `talk speak`, or a post on the bus.
# exempt: it is always allowed, as `talk listen` is.
Effect = Literal["", "changes", "reads", "speaks", "exempt"]
# Which of the turns that a command was given it has passed on to the agent.
Taken = Literal["all", "last", "none"]

NO_WAIT_S = 0.01  # 0 would wait for ever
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
    effect: Effect = ""  # of the call that has started
    asked_at: float = 0.0  # the model issued that call having read all that it was told until then
    subagent: str = ""  # the id of the one whose call it is
    has_hooks: bool = False  # the agent's host runs talk's hooks
    server_pid: int = 0  # of the agent's `talk mcp`, which exits when its host does

    @property
    def listens(self) -> bool:
        return self.wants in ("turn", "fresh")

    @property
    def speaks(self) -> bool:
        return bool(self.text) and self.wants != "kept" and not self.settings.silent
