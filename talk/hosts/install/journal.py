"""The record of what `talk install` did to each file, from which `talk uninstall` undoes that and no more."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from talk.errors import TalkError
from talk.hosts.install import disk
from talk.hosts.install.entries import Edit
from talk.paths import user_folder


@dataclass
class Record:
    hosts: list[str] = field(default_factory=list)  # for whom; the command is for none in particular
    parts: list[str] = field(default_factory=list)
    written: str = ""  # digest of what talk wrote as a whole: its own file, or the blank that settings began as
    before: str | None = None  # what that replaced
    edits: list[Edit] = field(default_factory=list)


def digest(data: bytes) -> str:
    """Blind to white space, which editors and hosts rearrange."""
    return hashlib.sha256(b"".join(data.split())).hexdigest()


class Journal:
    def __init__(self, dry_run: bool = False) -> None:
        self.path, self.dry_run = user_folder("state") / "installed.json", dry_run
        try:
            kept = json.loads(disk.read(self.path) or b'{"files": {}, "folders": []}')
            self.records = {
                Path(path): Record(**record | {"edits": [Edit(**edit) for edit in record["edits"]]})
                for path, record in kept["files"].items()
            }
            self._folders = {Path(folder) for folder in kept["folders"]}
        except ValueError, LookupError, TypeError, AttributeError:
            raise TalkError(
                f"{self.path}, the record of what was installed, is damaged",
                "Delete it. What was installed until now must then be removed by hand.",
            ) from None

    def write(self, path: Path, data: bytes, record: Record, mode: int = 0o644) -> None:
        """The record goes first: undoing a change that was never made is harmless, and missing one is not."""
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
        if not self.dry_run and self.records.get(path) != record:
            self.records[path] = record
            self._save()

    def restore(self, path: Path, data: bytes | None) -> None:
        if self.dry_run:
            return
        if data != disk.read(path):
            disk.write(path, data)
        del self.records[path]
        self._tidy()

    def _tidy(self) -> None:
        """Removes the folders that talk made and that are empty now, and the record itself with its last file."""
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
        kept = {"files": files, "folders": sorted(map(str, self._folders))}
        disk.write(self.path, json.dumps(kept, indent=2).encode(), 0o600)
