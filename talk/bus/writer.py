"""Posts messages. Writers take turns and never use a stamp twice, so the files' names are in the order of posting."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from talk.brief_lock import locked
from talk.bus.message import Message, using_bus
from talk.fs import private_folder, retry_if_shared, temporary_beside, write_atomic, write_durably
from talk.paths import file_name, stamp

WRITER_PATIENCE_S = 5
# Where the parts of the stamp lie in "2027-01-04/20270104T165820092492Z-iris.json".
_WHOLE_SECONDS = slice(11, 26)
_MICROSECONDS_AND_ZONE = slice(26, 33)


def post(root: Path, agent: str, text: str, lang: str = "", voice: str = "", spoken: bool = False) -> Path:
    """Writes a message to the bus, and returns its file."""
    author = file_name(agent)
    message = Message(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}", agent, lang, voice, spoken, text)
    content = json.dumps(message._asdict(), ensure_ascii=False).encode(errors="replace") + b"\n"
    with using_bus(root), temporary_beside(private_folder(root / "state") / "post") as temporary:
        write_durably(temporary, content)
        with locked(root / "state/post.lock", WRITER_PATIENCE_S):
            previous, _ = latest(root)
            when = _time_after(previous)
            name = f"{when:%Y-%m-%d}/{stamp(when)}Z-{author}.json"
            private_folder((root / name).parent)
            write_atomic(root / "state/latest", f"{name}\n{previous}".encode())
            return temporary.replace(root / name)


def latest(root: Path) -> tuple[str, str]:
    """Returns the last message that was begun here, as `day/name`, and the one before it."""
    path = root / "state/latest"
    try:
        text = retry_if_shared(lambda: path.read_text("utf-8", "replace"))
    except FileNotFoundError:
        return "", ""
    last, _, previous = text.partition("\n")
    return last, previous


def _time_after(previous: str) -> datetime:
    """Returns the time now or, if the clock has stepped back, the moment after the previous message's stamp."""
    try:
        previous_time = datetime.fromisoformat(f"{previous[_WHOLE_SECONDS]}.{previous[_MICROSECONDS_AND_ZONE]}")
        return max(datetime.now(UTC), previous_time + timedelta(microseconds=1))
    except ValueError, TypeError, OverflowError:
        return datetime.now(UTC)
