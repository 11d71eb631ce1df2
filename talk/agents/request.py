"""What a command asks of the room."""

import math
from typing import Literal, NamedTuple

from talk.settings import Settings

# turn: the next turn, or those that are kept. fresh: a turn that comes after the text, with any that are kept.
# kept: only what is kept or being said, without opening the microphone.
Wants = Literal["nothing", "turn", "fresh", "kept"]
Taken = Literal["all", "last", "none"]

MOST_CHARACTERS = 1_000_000  # in a text


class Request(NamedTuple):
    settings: Settings
    text: str = ""
    wants: Wants = "turn"
    conversation: str = ""  # the host's id for it
    is_aside: bool = False  # the text is not the agent's reply, and so never a retry of one
    began: float = math.inf  # when the command did, so that a `talk stop` since then applies to it
