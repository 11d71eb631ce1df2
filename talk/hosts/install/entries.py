"""Merges entries into a host's settings, as edits that can each be undone."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from talk.hosts.install.document import Document, Where


class Entry(NamedTuple):
    """A value that talk wants in a mapping or a list of the settings."""

    where: Where
    key: str | None  # None for an item of a list
    value: Any
    identifier: str = ""  # an item that holds this string stands for the entry, however the user has tuned it


@dataclass
class Edit:
    """One change that was made to the settings, as the journal stores it."""

    part: str
    where: list[str]
    key: str | None
    value: Any
    replaced: list[Any]  # empty, or the one value that was there

    @property
    def made_container(self) -> bool:
        """Tells whether the edit only made a mapping or a list for entries to go in."""
        return bool(self.replaced) or not self.value


def merge(document: Document, part: str, entries: list[Entry], edits: list[Edit]) -> None:
    """Adds the entries that are missing and removes outdated ones, and keeps `edits` in step with both."""
    _undo_outdated(document, part, entries, edits)
    for entry in entries:
        if is_present(document, entry):
            continue
        made = _make_containers(document, part, entry)
        document.add(entry.where, entry.key, entry.value)
        made.append(Edit(part, list(entry.where), entry.key, entry.value, []))
        edits.extend([edit for edit in made if edit not in edits])


def _undo_outdated(document: Document, part: str, entries: list[Entry], edits: list[Edit]) -> None:
    """Removes the entries of this part that an earlier talk added and this one would not."""
    wanted = [(list(entry.where), entry.key, entry.value) for entry in entries]
    for edit in reversed(edits.copy()):
        if edit.part != part or edit.made_container:
            continue
        if (edit.where, edit.key, edit.value) not in wanted:
            undo(document, edit)
            edits.remove(edit)


def is_present(document: Document, entry: Entry) -> bool:
    """Tells whether the settings have the entry, or the user's own version of it."""
    container = document.get(entry.where)
    if entry.key is not None:  # whatever its value: the user's own "deny" stands
        return isinstance(container, dict) and entry.key in container
    if not isinstance(container, list):
        return False
    identifier = json.dumps(entry.identifier or entry.value)
    return any(identifier in json.dumps(item, default=str) for item in container)


def _make_containers(document: Document, part: str, entry: Entry) -> list[Edit]:
    """Makes the mappings, and the list, that lead to the entry's place, and returns the edits that this took."""
    edits = []
    for depth, key in enumerate(entry.where):
        parent = entry.where[:depth]
        where = (*parent, key)
        needs_list = where == entry.where and entry.key is None
        kind = list if needs_list else dict
        old = document.get(where)
        is_shorthand = entry.where[0] == "permission" and isinstance(old, str)  # OpenCode's "ask" for {"*": "ask"}
        if key not in document.get(parent):
            document.add(parent, key, kind())
            edits.append(Edit(part, list(parent), key, kind(), []))
        elif old is None or is_shorthand:
            new: Any = kind() if old is None else {"*": old}
            document.replace(where, new)
            edits.append(Edit(part, list(parent), key, new, [old]))
        elif not isinstance(old, kind):
            kind_name = "list" if needs_list else "mapping"
            raise document.unusable(f"should have a {kind_name} at `{'.'.join(where)}`")
    return edits


def undo(document: Document, edit: Edit) -> None:
    """Reverses the edit. A value that has been changed since is the user's now, and stays."""
    where = tuple(edit.where)
    if edit.key is None:
        items = document.get(where)
        if isinstance(items, list) and edit.value in items:
            document.remove(where, items.index(edit.value))
    elif document.get((*where, edit.key)) == edit.value:
        if edit.replaced:
            document.replace((*where, edit.key), edit.replaced[0])
        else:
            document.remove(where, edit.key)
