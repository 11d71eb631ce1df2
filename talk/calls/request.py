"""What a command asks of the room."""

from __future__ import annotations

from typing import Literal, NamedTuple

from talk.settings import Settings

# turn: the next turn, or those that are kept. fresh: a turn that comes after the text, with any that are kept.
# kept: only what is kept or being said, without opening the microphone.
Wants = Literal["nothing", "turn", "fresh", "kept"]
Taken = Literal["all", "last", "none"]


class Request(NamedTuple):
    settings: Settings
    text: str = ""
    wants: Wants = "turn"
    conversation: str = ""  # the host's id for it
