"""The two kinds of change, a file of talk's own and entries in a host's settings, and how each is undone."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from talk.errors import TalkError
from talk.hosts.install import disk
from talk.hosts.install.document import Document
from talk.hosts.install.entries import Entry, is_there, merge, undo
from talk.hosts.install.journal import Journal, Record, digest
from talk.hosts.install.json_document import JsoncDocument, JsonDocument
from talk.hosts.install.yaml_document import YamlDocument

Result = Literal["added", "updated", "unchanged", "removed", "kept", "skipped", "failed"]


@dataclass(frozen=True)
class OwnFile:
    path: Path
    content: bytes
    is_older_copy: Callable[[bytes], bool] = lambda _: False  # one that the user put there by hand
    mode: int = 0o644

    def is_installed(self) -> bool:
        return disk.read(self.path) == self.content

    def install(self, journal: Journal, hosts: list[str], part: str) -> Result:
        old, earlier = disk.read(self.path), journal.records.get(self.path)
        record = _record(journal, self.path, hosts, part)
        if old == self.content:
            if earlier:
                journal.note(self.path, record)
            return "unchanged"
        if old is not None and digest(old) != record.written:
            if earlier:
                raise TalkError(f"{self.path} was changed after talk wrote it", "Move it away to get talk's again.")
            if not self.is_older_copy(old):
                raise TalkError(f"{self.path} is not from this talk, and stays", "Move it away, and run this again.")
            record.before = old.decode(errors="surrogateescape")
        record.written = digest(self.content)
        journal.write(self.path, self.content, record, self.mode)
        return "added" if old is None else "updated"


@dataclass(frozen=True)
class Entries:
    path: Path
    entries: list[Entry]
    blank: bytes = b"{}\n"

    def is_installed(self) -> bool:
        data = disk.read(self.path) or b""
        document = open_document(self.path, data if data.strip() else self.blank)
        return all(is_there(document, entry) for entry in self.entries)

    def install(self, journal: Journal, hosts: list[str], part: str) -> Result:
        old, record = disk.read(self.path), _record(journal, self.path, hosts, part)
        had_part = any(edit.part == part for edit in record.edits)
        if old is None or not old.strip():
            record.written, record.before = digest(self.blank), None if old is None else old.decode()
        document = open_document(self.path, old if old and old.strip() else self.blank)
        merge(document, part, self.entries, record.edits)
        if document.data == old:
            return "unchanged"
        journal.write(self.path, document.data, record, 0o600)  # the user may well put keys in it later
        return "updated" if had_part else "added"


def uninstall(journal: Journal, path: Path) -> Result:
    record, old = journal.records[path], disk.read(path)
    data = old
    if data and data.strip() and record.edits:
        document = open_document(path, data)
        for edit in reversed(record.edits):
            undo(document, edit)
        data = document.data
    if data is not None and digest(data) == record.written:
        data = None if record.before is None else record.before.encode(errors="surrogateescape")
    journal.restore(path, data)
    return "removed" if data != old else "unchanged" if old is None or record.edits else "kept"


def open_document(path: Path, data: bytes) -> Document:
    if path.suffix == ".yaml":
        return YamlDocument(path, data)
    # Of the hosts' JSON files, only OpenCode's, which have many names, may hold comments.
    return (JsonDocument if path.name in ("settings.json", "hooks.json") else JsoncDocument)(path, data)


def _record(journal: Journal, path: Path, hosts: list[str], part: str) -> Record:
    record = deepcopy(journal.records.get(path, Record()))
    record.hosts, record.parts = sorted({*record.hosts, *hosts}), sorted({*record.parts, part})
    return record
