"""Writes the assistant's text files, with failures put in the user's terms."""

from pathlib import Path

from talk.errors import TalkError
from talk.fs import private_folder, write_atomic


def write_private(path: Path, text: str) -> None:
    """Replaces the file in one step, and leaves it readable by its owner alone."""
    try:
        path = path.resolve()  # a link, as into a folder of dotfiles, stays a link
        private_folder(path.parent)
        write_atomic(path, text.encode(errors="replace"))
    except OSError as error:
        raise TalkError(f"cannot write {path}: {error.strerror}", "Check the folder and its free space.") from None
