"""The turns that are kept for one agent until one of its commands has printed them."""

from collections.abc import Sequence
from typing import NamedTuple

from talk.agents.record import Turn
from talk.agents.request import Taken

KEPT_S = 7200  # after which a turn is no longer an instruction; it is still in the archive
PRINTING_S = 3.0  # for a command to confirm that it has printed its turns, before another may have them


class Handover(NamedTuple):
    """What a command was answered with, until it confirms that."""

    command: int
    at: float
    turns: tuple[Turn, ...]
    tells_end: bool


class Inbox:
    def __init__(self) -> None:
        self.turns: tuple[Turn, ...] = ()
        self.last_printed = ""
        self._handover: Handover | None = None

    def add(self, turn: Turn) -> None:
        """Keeps the turns in the order in which they began, though one may have been held for a while."""
        self.turns = tuple(sorted((*self.turns, turn), key=lambda each: each.at))

    def withdraw(self, at: float) -> bool:
        """Drops the turn that began then. Returns False if it is too late for that, as a command has got it."""
        is_handed_over = self._handover is not None and any(turn.at == at for turn in self._handover.turns)
        if is_handed_over or not any(turn.at == at for turn in self.turns):
            return False
        self.turns = tuple(turn for turn in self.turns if turn.at != at)
        return True

    def forget_old(self, now: float) -> None:
        self.turns = tuple(turn for turn in self.turns if now - turn.at < KEPT_S)

    def is_being_printed(self, now: float) -> bool:
        return self._handover is not None and now < self._handover.at + PRINTING_S

    def hand_over(self, command: int, now: float, tells_end: bool) -> tuple[Turn, ...]:
        """Gives all the turns to that command, but keeps them too until it confirms."""
        self._handover = Handover(command, now, self.turns, tells_end)
        return self.turns

    def confirm(self, command: int, taken: Taken) -> Handover | None:
        """Drops the turns that the command has taken. Returns None unless the latest handover was to that command."""
        handover = self._handover
        if not handover or handover.command != command:
            return None
        self._handover = None
        gone = {"all": handover.turns, "last": handover.turns[-1:], "none": ()}[taken]
        self.turns = tuple(turn for turn in self.turns if turn not in gone)
        if taken == "all":
            self.last_printed = joined(gone) or self.last_printed
        return handover


def without_fillers(turns: Sequence[Turn]) -> list[Turn]:
    return [turn for turn in turns if not turn.is_filler]


def is_continuation(turns: Sequence[Turn]) -> bool:
    """Whether these turns go on from one that came before them all."""
    return any(turn.continues for turn in without_fillers(turns)[:1])


def ends_unfinished(turns: Sequence[Turn]) -> bool:
    """Whether the last of the user's own turns sounds as if more is to come."""
    own = [turn for turn in without_fillers(turns) if not turn.doubt]
    return bool(own) and own[-1].sounds_unfinished


def joined(turns: Sequence[Turn], doubt: str = "") -> str:
    """Returns a line for each turn with that doubt. By default those are the ones that a command prints."""
    return "\n".join(turn.text for turn in turns if turn.doubt == doubt)


def attributed(turns: Sequence[Turn]) -> str:
    """Returns the turns as a denial quotes them: a line for each, with any doubt about it."""
    return "\n".join(with_doubt(turn.text, turn.doubt) for turn in turns)


def with_doubt(text: str, doubt: str) -> str:
    return f"{doubt}, so ask first: {text}" if doubt else text


def withdrawn(turns: Sequence[Turn]) -> str:
    """Returns the earlier turns that these take back."""
    return " ".join(turn.withdraws for turn in turns if turn.withdraws)
