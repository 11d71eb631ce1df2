"""The record of what `talk install` did to each file, from which `talk uninstall` undoes that and no more."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from talk.errors import TalkError
from talk.fs import PRIVATE
from talk.hosts.install import disk
from talk.hosts.install.entries import Edit
from talk.paths import user_folder

EMPTY_JOURNAL = b'{"files": {}, "folders": []}'


@dataclass
class Record:
    """What was done to one file."""

    hosts: list[str] = field(default_factory=list)  # for whom; the command is for none in particular
    parts: list[str] = field(default_factory=list)
    written: str = ""  # digest of what talk wrote as a whole: its own file, or the blank that settings began as
    before: str | None = None  # what that replaced
    edits: list[Edit] = field(default_factory=list)


def _parse_record(stored: dict[str, Any]) -> Record:
    record = Record(**stored)
    record.edits = [Edit(**edit) for edit in stored["edits"]]
    return record


def digest(data: bytes) -> str:
    """Hashes the content without its white space, which editors and hosts rearrange."""
    return hashlib.sha256(b"".join(data.split())).hexdigest()


class Journal:
    """Makes each change to a file, and keeps the records of them on disk. In a dry run it writes nothing."""

    def __init__(self, dry_run: bool = False) -> None:
        self.path = user_folder("state") / "installed.json"
        self.dry_run = dry_run
        try:
            stored = json.loads(disk.read(self.path) or EMPTY_JOURNAL)
            self.records = {Path(path): _parse_record(record) for path, record in stored["files"].items()}
            self._folders = {Path(folder) for folder in stored["folders"]}  # those that talk made
        except ValueError, LookupError, TypeError, AttributeError:
            raise TalkError(
                f"{self.path}, the record of what was installed, is damaged",
                "Delete it. What was installed until now must then be removed by hand.",
            ) from None

    def write(self, path: Path, data: bytes, record: Record, mode: int = disk.READABLE_BY_ALL) -> None:
        """Stores the record, then writes the file.

        The record goes first: undoing a change that was never made is harmless, and missing one is not.
        """
        if self.dry_run:
            return
        earlier = dict(self.records)
        self._folders.update(disk.missing_folders(path))
        self.note(path, record)
        try:
            disk.write(path, data, mode)
        except TalkError:
            self.records = earlier
            self._tidy()
            raise

    def note(self, path: Path, record: Record) -> None:
        """Stores the record of a file, without touching that file."""
        if not self.dry_run and self.records.get(path) != record:
            self.records[path] = record
            self._save()

    def restore(self, path: Path, data: bytes | None) -> None:
        """Gives the file this content, or deletes it if that is None, and forgets its record."""
        if self.dry_run:
            return
        if data != disk.read(path):
            disk.write(path, data)
        del self.records[path]
        self._tidy()

    def _tidy(self) -> None:
        """Removes the folders that talk made and that are empty now, and the journal itself with its last record."""
        if not self.records:
            disk.write(self.path, None)
        for folder in sorted(self._folders, reverse=True):
            with suppress(OSError):  # something else is in it
                folder.rmdir()
                self._folders.remove(folder)
        if self.records:
            self._save()

    def _save(self) -> None:
        self._folders.update(disk.missing_folders(self.path))
        files = {str(path): asdict(record) for path, record in self.records.items()}
        stored = {"files": files, "folders": sorted(map(str, self._folders))}
        disk.write(self.path, json.dumps(stored, indent=2).encode(), PRIVATE)
