"""Reading and writing the assistant's text files, with failures put in the user's terms."""

from pathlib import Path

from talk.errors import TalkError
from talk.fs import private_folder, write_atomic


def write_private(path: Path, text: str) -> None:
    try:
        path = path.resolve()  # a link, as into a folder of dotfiles, stays a link
        private_folder(path.parent)
        write_atomic(path, text.encode(errors="replace"))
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
