"""The archive's folders: a clip for each utterance, a transcript, and the clips merged into one."""

import os
import shlex
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from talk.archive.recovery import Label, UnfinishedClip
from talk.audio.files import audio_writer
from talk.audio.samples import Samples
from talk.errors import TalkError
from talk.fs import append, private_folder, remove_older_than
from talk.notices import notice, printable
from talk.paths import file_name, stamp, stamp_order, user_path
from talk.settings.agents import ArchiveSettings

MERGED = "conversation.opus"
TRANSCRIPT = "transcript.txt"
NOT_TRANSCRIBED = "[not transcribed]"
CUT_SHORT = "[cut short]"
LEAST_FREE_BYTES = 1_000_000
MERGE_ABANDONED_S = 60


def session_folder(settings: ArchiveSettings) -> Path:
    """Returns the folder for these settings' clips. A session with no name is named for the day and the agent."""
    name = settings.session or f"{datetime.now(UTC):%Y-%m-%d}-{settings.agent or 'agent'}"
    return user_path(settings.audio_dir) / file_name(name)


def clips(folder: Path) -> list[Path]:
    """Returns the session's clips, oldest first."""
    found = {*folder.glob("[0-9]*-spoken-*.opus"), *folder.glob("[0-9]*-heard-*.opus")}
    return sorted(found, key=lambda path: (stamp_order(path.name), path.name))


def sessions(root: Path) -> list[Path]:
    """Returns the folders that hold anything of the archive's, oldest first."""
    folders = [folder for folder in root.glob("*") if folder.is_dir() and own_files(folder)]
    return sorted(folders, key=changed_at)


def own_files(folder: Path) -> list[Path]:
    """Returns the files in the folder that the archive wrote, and none that the user put there."""
    return clips(folder) + [folder / name for name in (MERGED, TRANSCRIPT) if (folder / name).is_file()]


def half_merged(folder: Path) -> list[Path]:
    """Returns the temporary files that a merge is writing, or was writing when it was killed."""
    return list(folder.glob(f".{MERGED}.*"))


def changed_at(folder: Path) -> float:
    """Returns when the newest clip was written or, if there are no clips, the newest of the other files."""
    return max(path.stat().st_mtime for path in clips(folder) or own_files(folder))


def merge(folder: Path) -> Path:
    """Joins the session's clips into one file, and returns its path."""
    from talk.archive.ogg import join_opus

    remove_older_than(half_merged(folder), MERGE_ABANDONED_S)
    merged = folder / MERGED
    try:
        joined = join_opus(clips(folder), merged, lambda clip: notice(f"left out {clip}: it is no mono Opus."))
    except OSError as error:
        raise TalkError(f"cannot merge {folder}: {error.strerror}", "Free some space; the clips are whole.") from None
    if not joined:
        raise TalkError(f"there are no clips in {folder}", "`talk archive list` shows the sessions.")
    return merged


def recover(root: Path, session: str = "") -> list[Path]:
    """Files the clips of killed processes, as far as they got, and returns those in which the user speaks.

    If a session is named, the clips of others are left as they are.
    """
    heard = []
    for unfinished, label in UnfinishedClip.abandoned(root):
        from talk.archive.ogg import join_opus

        if session not in ("", label.session):
            continue
        with suppress(OSError):  # it stays for the next try
            clip = _clip_path(root, label)
            if join_opus(unfinished.sounds, clip, lambda _: None):
                _append_to_transcript(clip, label, CUT_SHORT if label.agent else NOT_TRANSCRIBED)
                if not label.agent:
                    heard.append(clip)
            unfinished.remove()
    return heard


def how_to_transcribe(clip: Path) -> str:
    """Returns the advice for an agent whose user was cut off, with the command that transcribes the clip."""
    command = shlex.join(["talk", "listen", "--file", str(clip)])
    return f"the user was cut off in the middle of a turn. The audio is kept: transcribe it with `{command}`."


def _clip_path(root: Path, label: Label) -> Path:
    """Returns the path under which a clip is filed, and makes its folder."""
    kind = f"spoken-{file_name(label.agent)}" if label.agent else "heard-user"
    return private_folder(root / label.session) / f"{label.name}-{kind}.opus"


def _append_to_transcript(clip: Path, label: Label, text: str) -> None:
    """Appends the clip's time, speaker and text to its session's transcript."""
    lines = "\n    ".join(printable(line) for line in text.strip().splitlines())
    append(clip.parent / TRANSCRIPT, f"{label.began} {printable(label.agent or 'user')}: {lines}\n")


class Clip:
    """One utterance, encoded as it comes. It gets its name, and its folder, when it is over."""

    def __init__(self, settings: ArchiveSettings, agent: str | None, rate: int, began: datetime) -> None:
        """Begins the clip. `agent` is None for the user."""
        name = f"{stamp(began)}Z-{os.getpid()}"
        self._label = Label(name, f"{began:%Y-%m-%dT%H:%M:%SZ}", session_folder(settings).name, agent)
        root = private_folder(user_path(settings.audio_dir))
        if shutil.disk_usage(root).free < LEAST_FREE_BYTES:
            raise OSError(0, "the disk is full")
        self._unfinished = UnfinishedClip.begin(root, self._label)
        self._encoder = ExitStack()
        try:
            self.write: Callable[[Samples], None] = self._encoder.enter_context(
                audio_writer(self._unfinished.sound, rate, settings.audio_bitrate, private=True)
            )
        except Exception:
            self.drop()
            raise

    def keep(self, settings: ArchiveSettings, text: str) -> Path:
        """Files the clip, adds its text to the transcript, and returns its path.

        It takes settings again, as the turn may have proved to be for another agent.
        """
        self._encoder.close()
        folder = session_folder(settings)
        clip = _clip_path(folder.parent, self._label._replace(session=folder.name))
        shutil.move(self._unfinished.sound, clip)
        self._unfinished.remove()
        _append_to_transcript(clip, self._label, text)
        return clip

    def drop(self) -> None:
        """Deletes what has been recorded."""
        try:
            self._encoder.close()
        finally:
            self._unfinished.remove()
