"""What one agent has read. A single position would miss a file that arrives late, so each day has a list of names."""

import os
from contextlib import suppress
from pathlib import Path

from talk.fs import append, private_folder, write_atomic
from talk.paths import file_name, stamp_order


class ReadState:
    def __init__(self, root: Path, agent: str) -> None:
        self._marker = root / "state" / f"{file_name(agent)}.read"
        self.folder = self._marker.with_suffix(".seen")
        self._names: dict[str, set[str]] = {}
        self._sizes: dict[str, int] = {}  # of each day's list, as far as it has been read

    @property
    def is_new(self) -> bool:
        return not (self.folder / "begun").exists()

    def begin(self) -> None:
        (private_folder(self.folder) / "begun").touch(0o600)

    def last(self) -> str:
        """The last message read, as `day/name`, or whatever another program has put in the marker."""
        return self._marker.read_text("utf-8-sig", "replace").strip() if self._marker.is_file() else ""

    def foreign_position(self) -> str:
        """How far a program that keeps only the marker has read."""
        return stamp_order(self.last().replace("\\", "/").rpartition("/")[2])

    def names(self, day: str) -> set[str]:
        if day not in self._names:
            self._names[day] = set()
            self._sizes[day] = 0
            self._read_more(day)
        return self._names[day]

    def refresh(self) -> None:
        """Takes in what another command of the same agent has marked meanwhile."""
        for day in self._names:
            self._read_more(day)

    def _read_more(self, day: str) -> None:
        with suppress(FileNotFoundError), (self.folder / day).open("rb") as file:
            file.seek(self._sizes[day])
            lines = os.fsdecode(file.read()).split("\n")
            self._sizes[day] = file.tell()
            self._names[day].update(line.replace("\0", "\n") for line in lines)

    def add(self, day: str, *names: str) -> None:
        # The line break comes first, so that a line cut short by a kill cannot spoil the next.
        append(private_folder(self.folder) / day, os.fsencode("".join("\n" + n.replace("\n", "\0") for n in names)))
        self._names.get(day, set()).update(names)

    def set_last(self, day: str, name: str) -> None:
        write_atomic(self._marker, f"{day}/{name}\n".encode(errors="replace"))

    def settle(self, day: str, changed_ns: int) -> None:
        """The list is dated by the day's folder: while the two agree, neither needs to be read."""
        self.add(day)
        os.utime(self.folder / day, ns=(_dated(changed_ns),) * 2)
        self._names.pop(day, None)

    def is_settled(self, day: str, changed_ns: int) -> bool:
        try:
            return (self.folder / day).stat().st_mtime_ns == _dated(changed_ns)
        except FileNotFoundError:
            return False


def _dated(changed_ns: int) -> int:
    """A day earlier, since copying a bus can give the list and the folder the very same time."""
    return max(changed_ns - 86_400 * 10**9, 0)
