"""The assistant's own files: private to the user, and there whole or not at all."""

import os
import tempfile
from pathlib import Path

from talk.errors import TalkError


def write_private(path: Path, text: str) -> None:
    try:
        path = path.resolve()  # a link, as into a folder of dotfiles, stays a link
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(".partial", f".{path.name}.", path.parent)
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8", errors="replace") as file:
                file.write(text)
                file.flush()
                os.fsync(descriptor)
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)
    except OSError as error:
        raise TalkError(f"cannot write {path}: {error.strerror}", "Check the folder and its free space.") from None


def read_text(path: Path, most_bytes: int) -> str:
    """With any kind of line ending made a newline."""
    try:
        if path.stat().st_size > most_bytes:
            raise TalkError(f"{path} is over {most_bytes:,} bytes", "Shorten it.")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise TalkError(f"cannot read {path}: {error.strerror}", "Check the path and its permissions.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise TalkError(f"{path} is not UTF-8 text", "Save it as UTF-8.")
    return text
