"""What the conductor tells its user, besides the policy's actions."""

from __future__ import annotations

from dataclasses import dataclass

from talk.audio.ear import Heard
from talk.session.reply import Reply
from talk.turn.events import Action, Spoke, Tone


@dataclass(frozen=True)
class Live:
    """The devices are running."""


@dataclass(frozen=True)
class Loaded:
    """Every engine is ready."""


@dataclass(frozen=True)
class ReplyOver:
    reply: Reply


@dataclass(frozen=True)
class Typed:
    line: str | None  # None at the end of the input


Happening = Action | Heard | Tone | Spoke | Live | Loaded | ReplyOver | Typed
