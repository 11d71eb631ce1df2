"""Keeps a clip while it is being recorded, so that it can be recovered if its process is killed.

Each such clip has a hidden folder in the archive, with a lock that the system frees when the process ends.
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
    """What another process must know in order to file an unfinished clip."""

    name: str
    began: str
    session: str
    agent: str | None  # None for the user


class UnfinishedClip:
    """The hidden folder that holds a clip's sound, label and lock until the clip is filed."""

    def __init__(self, folder: Path) -> None:
        self.sound = folder / "sound.opus"
        self._folder = folder
        self._label_path = folder / "label"
        self._lock = FileLock(folder / "lock", blocking=False, mode=0o600, thread_local=False)

    @staticmethod
    def begin(root: Path, label: Label) -> UnfinishedClip:
        """Makes the folder for a new clip, and locks it."""
        kind = "spoken" if label.agent else "heard"
        clip = UnfinishedClip(private_folder(root / f".{label.name}-{kind}{ENDING}"))
        clip._lock.acquire()
        write_atomic(clip._label_path, json.dumps(label).encode())  # last, as whoever finds it may try the lock
        return clip

    @staticmethod
    def abandoned(root: Path) -> Iterator[tuple[UnfinishedClip, Label]]:
        """Yields the clips whose process has ended. Each stays locked until the caller takes the next."""
        for folder in sorted(root.glob(f".*{ENDING}")):
            clip = UnfinishedClip(folder)
            with suppress(OSError, ValueError, TypeError):  # filelock's Timeout too: it is still being recorded
                clip._label_path.stat()  # without a label, its process may be about to take the lock
                with clip._lock:
                    yield clip, Label(*json.loads(clip._label_path.read_bytes()))

    @property
    def sounds(self) -> list[Path]:
        """The sound file, under its own name or the temporary one that the encoder gave it."""
        return list(self._folder.glob(f"*{self.sound.name}*"))

    def remove(self) -> None:
        self._label_path.unlink(missing_ok=True)
        self._lock.release(force=True)  # Windows deletes no open file
        shutil.rmtree(self._folder, ignore_errors=True)
