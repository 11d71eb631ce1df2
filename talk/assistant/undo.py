"""Notes what a turn changes in the timers, the facts and the history, so that the turn can be taken back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from talk.errors import TalkError


@dataclass(frozen=True, eq=False)
class Store[T]:
    """A list that a turn may change, in memory or in a file."""

    read: Callable[[], Sequence[T]]
    write: Callable[[list[T]], None]


@dataclass(frozen=True)
class _Change[T]:
    store: Store[T]
    before: list[T]
    after: list[T]

    def undo(self) -> None:
        """Puts the store back as it was, but keeps what others have added or removed since, as in an editor."""
        now = list(self.store.read())
        removed_since = [item for item in self.after if item not in now]
        added_since = [item for item in now if item not in self.after and item not in self.before]
        kept = [item for item in self.before if item not in removed_since]
        self.store.write(kept + added_since)


class UndoLog:
    """The changes of one turn. They are found by comparing the stores, so no action needs an undo of its own."""

    def __init__(self, stores: Sequence[Store[Any]]) -> None:
        self._stores = stores
        self._changes: list[_Change[Any]] = []

    @property
    def has_changes(self) -> bool:
        return bool(self._changes)

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Notes what the block changes, even if it fails halfway."""
        before = self._read_all()
        try:
            yield
        finally:
            for store, after in self._read_all().items():
                if store in before and before[store] != after:
                    self._changes.append(_Change(store, before[store], after))

    def undo(self) -> None:
        """Undoes the changes, the latest first. One that fails is raised once the others have been undone."""
        with ExitStack() as stack:
            for change in self._changes:
                stack.callback(change.undo)

    def _read_all(self) -> dict[Store[Any], list[Any]]:
        contents = {}
        for store in self._stores:
            with suppress(TalkError):  # a damaged file must not stop an action that has no need of it
                contents[store] = list(store.read())
        return contents
