"""Merging entries into a host's settings, as edits that can each be taken back."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from talk.hosts.install.document import Document, Where


class Entry(NamedTuple):
    where: Where
    key: str | None  # None: an item of a list
    value: Any
    mark: str = ""  # an item that holds this string stands for the entry, however the user has tuned it


@dataclass
class Edit:
    part: str
    where: list[str]
    key: str | None
    value: Any
    replaced: list[Any]  # empty, or the one value that was there


def merge(document: Document, part: str, entries: list[Entry], edits: list[Edit]) -> None:
    """Adds what is missing, noting it in `edits`, and takes back what an earlier talk added and this one would not."""
    wanted = [(list(entry.where), entry.key, entry.value) for entry in entries]
    for edit in edits[::-1]:
        is_holder = bool(edit.replaced) or not edit.value
        if edit.part == part and not is_holder and (edit.where, edit.key, edit.value) not in wanted:
            undo(document, edit)
            edits.remove(edit)
    for entry in entries:
        if not is_there(document, entry):
            made = [*_make_room(document, part, entry), Edit(part, list(entry.where), entry.key, entry.value, [])]
            document.add(entry.where, entry.key, entry.value)
            edits += [edit for edit in made if edit not in edits]


def is_there(document: Document, entry: Entry) -> bool:
    holder = document.get(entry.where)
    if entry.key is not None:  # whatever its value: the user's own "deny" stands
        return isinstance(holder, dict) and entry.key in holder
    mark = json.dumps(entry.mark or entry.value)
    return isinstance(holder, list) and any(mark in json.dumps(item, default=str) for item in holder)


def _make_room(document: Document, part: str, entry: Entry) -> list[Edit]:
    edits = []
    for depth, key in enumerate(entry.where):
        parent, where = entry.where[:depth], entry.where[: depth + 1]
        kind = list if where == entry.where and entry.key is None else dict
        old = document.get(where)
        if key not in document.get(parent):
            document.add(parent, key, kind())
            edits.append(Edit(part, list(parent), key, kind(), []))
        elif old is None or (entry.key is not None and isinstance(old, str)):
            new: Any = kind() if old is None else {"*": old}  # OpenCode's "ask" is short for {"*": "ask"}
            document.replace(where, new)
            edits.append(Edit(part, list(parent), key, new, [old]))
        elif not isinstance(old, kind):
            raise document.unusable(f"should have a {'list' if kind is list else 'mapping'} at `{'.'.join(where)}`")
    return edits


def undo(document: Document, edit: Edit) -> None:
    """What has been changed since is the user's now, and stays."""
    where = tuple(edit.where)
    holder = document.get(where)
    if edit.key is None:
        if isinstance(holder, list) and edit.value in holder:
            document.remove(where, holder.index(edit.value))
    elif document.get((*where, edit.key)) == edit.value:
        if edit.replaced:
            document.replace((*where, edit.key), edit.replaced[0])
        else:
            document.remove(where, edit.key)
