"""The archive's folders: a clip for each utterance, a transcript, and the clips merged into one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from talk.audio.files import audio_writer
from talk.audio.samples import Samples
from talk.errors import TalkError
from talk.log import notice, printable
from talk.private import append, file_name, private_folder, stamp, stamp_order
from talk.settings import Settings, user_path

MERGED, TRANSCRIPT = "conversation.opus", "transcript.txt"
LEAST_FREE = 1_000_000


def session_folder(settings: Settings) -> Path:
    name = settings.session or f"{datetime.now(UTC):%Y-%m-%d}-{settings.agent or 'agent'}"
    return user_path(settings.audio_dir) / file_name(name)


def clips(folder: Path) -> list[Path]:
    found = [path for kind in ("spoken", "heard") for path in folder.glob(f"[0-9]*-{kind}-*.opus")]
    return sorted(set(found), key=lambda path: (stamp_order(path.name), path.name))


def sessions(root: Path) -> list[Path]:
    """The folders that hold anything of the archive's, oldest first."""
    folders = [folder for folder in root.glob("*") if folder.is_dir() and own_files(folder)]
    return sorted(folders, key=changed_at)


def own_files(folder: Path) -> list[Path]:
    return clips(folder) + [folder / name for name in (MERGED, TRANSCRIPT) if (folder / name).is_file()]


def changed_at(folder: Path) -> float:
    return max(path.stat().st_mtime for path in clips(folder) or own_files(folder))


def merge(folder: Path) -> Path:
    from talk.audio.ogg import join_opus

    try:
        if not join_opus(clips(folder), folder / MERGED, lambda clip: notice(f"left out {clip}: it is no mono Opus.")):
            raise TalkError(f"there are no clips in {folder}", "`talk archive list` shows the sessions.")
    except OSError as error:
        raise TalkError(f"cannot merge {folder}: {error.strerror}", "Free some space; the clips are whole.") from None
    return folder / MERGED


class Clip:
    """One utterance, encoded as it comes. It gets its name, and its folder, when it is over."""

    def __init__(self, settings: Settings, rate: int, began: datetime) -> None:
        self._began = began
        self._name = f"{stamp(began)}Z-{os.getpid()}"
        root = private_folder(user_path(settings.audio_dir))
        if shutil.disk_usage(root).free < LEAST_FREE:
            raise OSError(0, "the disk is full")
        self._path = root / f".{self._name}-{rate}.opus"
        self._open = ExitStack()
        self.write: Callable[[Samples], None] = self._open.enter_context(
            audio_writer(self._path, rate, settings.audio_bitrate, private=True)
        )

    def keep(self, settings: Settings, agent: str | None, text: str) -> None:
        """`agent` is None for the user."""
        self._open.close()
        folder = private_folder(session_folder(settings))
        shutil.move(self._path, folder / f"{self._name}-{f'spoken-{file_name(agent)}' if agent else 'heard-user'}.opus")
        lines = "\n    ".join(printable(line) for line in text.strip().splitlines())
        append(folder / TRANSCRIPT, f"{self._began:%Y-%m-%dT%H:%M:%SZ} {printable(agent or 'user')}: {lines}\n")

    def drop(self) -> None:
        try:
            self._open.close()
        finally:
            self._path.unlink(missing_ok=True)
