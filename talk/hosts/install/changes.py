"""The two kinds of change, a file of talk's own and entries in a host's settings, and how each is undone."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from talk.errors import TalkError
from talk.fs import PRIVATE
from talk.hosts.install import disk
from talk.hosts.install.document import Document
from talk.hosts.install.entries import Entry, is_present, merge, undo
from talk.hosts.install.journal import Journal, Record, digest
from talk.hosts.install.json_document import JsoncDocument, JsonDocument
from talk.hosts.install.yaml_document import YamlDocument

Result = Literal["added", "updated", "unchanged", "removed", "kept", "skipped", "failed"]


class LeftToUser(TalkError):
    """talk cannot make this one change, but the user can once the rest of the part is installed."""


class Plan(NamedTuple):
    """What a change comes to for its file. Nothing has been written yet."""

    path: Path
    result: Result
    record: Record | None = None  # for the journal, if that is to have one
    content: bytes | None = None  # None if the file stays as it is
    mode: int = disk.READABLE_BY_ALL

    def carry_out(self, journal: Journal) -> None:
        if self.record is None:
            return
        if self.content is None:
            journal.note(self.path, self.record)
        else:
            journal.write(self.path, self.content, self.record, self.mode)


@dataclass(frozen=True)
class OwnFile:
    """A file whose whole content comes from talk."""

    path: Path
    content: bytes
    is_older_copy: Callable[[bytes], bool] = lambda _: False  # one that the user put there by hand
    mode: int = disk.READABLE_BY_ALL

    def is_installed(self) -> bool:
        return disk.read(self.path) == self.content

    def plan(self, journal: Journal, hosts: list[str], part: str) -> Plan:
        """Plans to write the file. Refuses to replace one that the user has changed, or that is not talk's."""
        old = disk.read(self.path)
        was_installed = self.path in journal.records
        record = _extended_record(journal, self.path, hosts, part)
        if old == self.content:
            return Plan(self.path, "unchanged", record if was_installed else None)
        if old is not None and digest(old) != record.written:
            if was_installed:
                raise TalkError(f"{self.path} was changed after talk wrote it", "Move it away to get talk's again.")
            if not self.is_older_copy(old):
                raise TalkError(f"{self.path} is not from this talk, and stays", "Move it away, and run this again.")
            record.before = old.decode(errors="surrogateescape")
        record.written = digest(self.content)
        disk.check_writable(self.path)
        return Plan(self.path, "added" if old is None else "updated", record, self.content, self.mode)


@dataclass(frozen=True)
class Entries:
    """Entries that talk adds to a host's settings file, among the user's own."""

    path: Path
    entries: list[Entry]
    blank: bytes = b"{}\n"  # what a missing or empty file begins as
    is_strict_json: bool = False  # the host would refuse a comment in it
    remedy: str = ""  # how the user can make the change, where a file that talk cannot parse may well be valid

    def is_installed(self) -> bool:
        data = disk.read(self.path) or b""
        document = self._open(data if data.strip() else self.blank)
        return all(is_present(document, entry) for entry in self.entries)

    def plan(self, journal: Journal, hosts: list[str], part: str) -> Plan:
        """Plans to merge the entries into the file, with a record of each edit."""
        old = disk.read(self.path)
        record = _extended_record(journal, self.path, hosts, part)
        had_part = any(edit.part == part for edit in record.edits)
        if old and old.strip():
            document = self._open(old)
        else:
            document = self._open(self.blank)
            record.written = digest(self.blank)
            record.before = None if old is None else old.decode()
        merge(document, part, self.entries, record.edits)
        if document.data == old:
            return Plan(self.path, "unchanged")
        disk.check_writable(self.path)
        # A new file is private, since the user may well put keys in it later.
        return Plan(self.path, "updated" if had_part else "added", record, document.data, PRIVATE)

    def _open(self, data: bytes) -> Document:
        try:
            return open_document(self.path, data, self.is_strict_json)
        except TalkError as error:
            if self.remedy:
                raise LeftToUser(error.cause, self.remedy) from None
            raise


Change = OwnFile | Entries


def uninstall(journal: Journal, path: Path) -> Result:
    """Undoes what the journal says was done to the file. What the user has changed since then stays."""
    record = journal.records[path]
    old = disk.read(path)
    new = None if old is None else _reverted(path, old, record)
    journal.restore(path, new)
    if new != old:
        return "removed"
    if old is None or record.edits:
        return "unchanged"
    return "kept"


def _reverted(path: Path, data: bytes, record: Record) -> bytes | None:
    """Returns the file's content without talk's changes, or None if the file should be deleted."""
    if data.strip() and record.edits:
        document = open_document(path, data)
        for edit in reversed(record.edits):
            undo(document, edit)
        data = document.data
    if digest(data) != record.written:
        return data
    if record.before is None:
        return None
    return record.before.encode(errors="surrogateescape")


def open_document(path: Path, data: bytes, is_strict_json: bool = False) -> Document:
    """Parses a settings file in the format that its name calls for."""
    if path.suffix == ".yaml":
        return YamlDocument(path, data)
    if is_strict_json:
        return JsonDocument(path, data)
    return JsoncDocument(path, data)


def _extended_record(journal: Journal, path: Path, hosts: list[str], part: str) -> Record:
    """Returns a copy of the file's record, or a new record, that lists these hosts and this part too."""
    record = deepcopy(journal.records.get(path, Record()))
    record.hosts = sorted({*record.hosts, *hosts})
    record.parts = sorted({*record.parts, part})
    return record
