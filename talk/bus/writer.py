"""Posting. Writers take turns and never use a stamp twice, so the files' names are in the order of posting."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from talk.bus.lock import locked
from talk.bus.message import Message, using_bus
from talk.fs import private_folder, retry_if_shared, temporary_beside, write_atomic, write_durably
from talk.paths import file_name, stamp

WRITER_PATIENCE_S = 5


def post(root: Path, agent: str, text: str, lang: str = "", voice: str = "", spoken: bool = False) -> Path:
    author, now = file_name(agent), datetime.now(UTC)
    message = Message(f"{now:%Y-%m-%dT%H:%M:%S.%fZ}", agent, lang, voice, spoken, text)
    content = json.dumps(message._asdict(), ensure_ascii=False).encode(errors="replace") + b"\n"
    with using_bus(root), temporary_beside(private_folder(root / "state") / "post") as partial:
        write_durably(partial, content)
        with locked(root / "state/post.lock", WRITER_PATIENCE_S):
            previous, _ = latest(root)
            when = _after(previous)
            name = f"{when:%Y-%m-%d}/{stamp(when)}Z-{author}.json"
            private_folder((root / name).parent)
            write_atomic(root / "state/latest", f"{name}\n{previous}".encode())
            return partial.replace(root / name)


def latest(root: Path) -> tuple[str, str]:
    """The last message that was begun here, as `day/name`, and the one before it."""
    try:
        last, _, previous = retry_if_shared(lambda: (root / "state/latest").read_text("utf-8", "replace")).partition(
            "\n"
        )
    except FileNotFoundError:
        return "", ""
    return last, previous


def _after(previous: str) -> datetime:
    """Now, unless the clock has stepped back."""
    try:
        last = datetime.fromisoformat(f"{previous[11:26]}.{previous[26:33]}")
        return max(datetime.now(UTC), last + timedelta(microseconds=1))
    except ValueError, TypeError:
        return datetime.now(UTC)
