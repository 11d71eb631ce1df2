"""A clip while it is being recorded, and what becomes of it if its process is killed.

Each has a hidden folder in the archive, with a lock that the system frees when the process ends.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from talk.fs import private_folder, write_atomic

ENDING = ".unfinished"


class Label(NamedTuple):
    name: str
    began: str
    session: str
    agent: str | None  # None for the user


class UnfinishedClip:
    def __init__(self, folder: Path) -> None:
        self._folder, self.sound = folder, folder / "sound.opus"
        self._lock = FileLock(folder / "lock", blocking=False, mode=0o600, thread_local=False)

    @staticmethod
    def begin(root: Path, label: Label) -> UnfinishedClip:
        begun = UnfinishedClip(private_folder(root / f".{label.name}-{'spoken' if label.agent else 'heard'}{ENDING}"))
        begun._lock.acquire()
        write_atomic(begun._folder / "label", json.dumps(label).encode())  # last, so that whoever finds it may try
        return begun

    @staticmethod
    def abandoned(root: Path) -> Iterator[tuple[UnfinishedClip, Label]]:
        """Each is the caller's alone until it takes the next."""
        for folder in sorted(root.glob(f".*{ENDING}")):
            found, path = UnfinishedClip(folder), folder / "label"
            with suppress(OSError, ValueError, TypeError):  # filelock's Timeout too: it is still being recorded
                path.stat()
                with found._lock:
                    yield found, Label(*json.loads(path.read_bytes()))

    @property
    def sounds(self) -> list[Path]:
        """Under whatever name the encoder had it."""
        return list(self._folder.glob(f"*{self.sound.name}*"))

    def remove(self) -> None:
        (self._folder / "label").unlink(missing_ok=True)
        self._lock.release(force=True)  # Windows deletes no open file
        shutil.rmtree(self._folder, ignore_errors=True)
