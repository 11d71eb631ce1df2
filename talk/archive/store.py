"""The archive's folders: a clip for each utterance, a transcript, and the clips merged into one."""

import os
import shlex
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from talk.archive.recovery import Label, UnfinishedClip
from talk.audio.files import audio_writer
from talk.audio.samples import Samples
from talk.errors import TalkError
from talk.fs import append, private_folder
from talk.notices import notice, printable
from talk.paths import file_name, stamp, stamp_order, user_path
from talk.settings.agents import ArchiveSettings

MERGED, TRANSCRIPT = "conversation.opus", "transcript.txt"
NOT_TRANSCRIBED, CUT_SHORT = "[not transcribed]", "[cut short]"
LEAST_FREE = 1_000_000
MERGE_ABANDONED_S = 60


def session_folder(settings: ArchiveSettings) -> Path:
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


def half_merged(folder: Path) -> list[Path]:
    """What a merge is writing, or was when it was killed."""
    return list(folder.glob(f".{MERGED}.*"))


def changed_at(folder: Path) -> float:
    return max(path.stat().st_mtime for path in clips(folder) or own_files(folder))


def merge(folder: Path) -> Path:
    from talk.archive.ogg import join_opus

    for partial in half_merged(folder):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > MERGE_ABANDONED_S:
                partial.unlink()
    try:
        if not join_opus(clips(folder), folder / MERGED, lambda clip: notice(f"left out {clip}: it is no mono Opus.")):
            raise TalkError(f"there are no clips in {folder}", "`talk archive list` shows the sessions.")
    except OSError as error:
        raise TalkError(f"cannot merge {folder}: {error.strerror}", "Free some space; the clips are whole.") from None
    return folder / MERGED


def recover(root: Path, session: str = "") -> list[Path]:
    """Files the clips of killed processes, as far as they got; in that session alone, if given. Returns the user's."""
    heard = []
    for unfinished, label in UnfinishedClip.abandoned(root):
        from talk.archive.ogg import join_opus

        if session not in ("", label.session):
            continue
        with suppress(OSError):  # it stays for the next try
            clip = _place(root, label)
            if join_opus(unfinished.sounds, clip, lambda _: None):
                _write_entry(clip, label, CUT_SHORT if label.agent else NOT_TRANSCRIBED)
                heard += [] if label.agent else [clip]
            unfinished.remove()
    return heard


def how_to_transcribe(clip: Path) -> str:
    command = shlex.join(["talk", "listen", "--file", str(clip)])
    return f"the user was cut off in the middle of a turn. The audio is kept: transcribe it with `{command}`."


def _place(root: Path, label: Label) -> Path:
    kind = f"spoken-{file_name(label.agent)}" if label.agent else "heard-user"
    return private_folder(root / label.session) / f"{label.name}-{kind}.opus"


def _write_entry(clip: Path, label: Label, text: str) -> None:
    lines = "\n    ".join(printable(line) for line in text.strip().splitlines())
    append(clip.parent / TRANSCRIPT, f"{label.began} {printable(label.agent or 'user')}: {lines}\n")


class Clip:
    """One utterance, encoded as it comes. It gets its name, and its folder, when it is over."""

    def __init__(self, settings: ArchiveSettings, agent: str | None, rate: int, began: datetime) -> None:
        """`agent` is None for the user."""
        name = f"{stamp(began)}Z-{os.getpid()}"
        self._label = Label(name, f"{began:%Y-%m-%dT%H:%M:%SZ}", session_folder(settings).name, agent)
        root = private_folder(user_path(settings.audio_dir))
        if shutil.disk_usage(root).free < LEAST_FREE:
            raise OSError(0, "the disk is full")
        self._unfinished, self._open = UnfinishedClip.begin(root, self._label), ExitStack()
        try:
            self.write: Callable[[Samples], None] = self._open.enter_context(
                audio_writer(self._unfinished.sound, rate, settings.audio_bitrate, private=True)
            )
        except Exception:
            self.drop()
            raise

    def keep(self, settings: ArchiveSettings, text: str) -> Path:
        """The turn may have proved to be for another agent, with other settings."""
        self._open.close()
        folder = session_folder(settings)
        clip = _place(folder.parent, self._label._replace(session=folder.name))
        shutil.move(self._unfinished.sound, clip)
        self._unfinished.remove()
        _write_entry(clip, self._label, text)
        return clip

    def drop(self) -> None:
        try:
            self._open.close()
        finally:
            self._unfinished.remove()
