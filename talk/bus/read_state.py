"""What one agent has read. A single position would miss a file that arrives late, so each day has a list of names."""

import os
from contextlib import suppress
from pathlib import Path

from talk.fs import PRIVATE, append, private_folder, write_atomic
from talk.paths import file_name, stamp_order

DAY_NS = 86_400 * 10**9


class ReadState:
    """An agent's lists of read messages, and its marker: the file that names the last one.

    A list has a name on each line. A line break inside a name is stored as a null character.
    """

    def __init__(self, root: Path, agent: str) -> None:
        self._marker = root / "state" / f"{file_name(agent)}.read"
        self.folder = self._marker.with_suffix(".seen")
        self._names: dict[str, set[str]] = {}
        self._read_bytes: dict[str, int] = {}  # of each day's list, as far as it has been read

    @property
    def is_new(self) -> bool:
        """Tells whether the agent has yet to begin reading this bus."""
        return not (self.folder / "begun").exists()

    def begin(self) -> None:
        """Notes that the agent has begun to read this bus."""
        (private_folder(self.folder) / "begun").touch(PRIVATE)

    def last(self) -> str:
        """Returns the last message read, as `day/name`, or whatever another program has put in the marker."""
        if not self._marker.is_file():
            return ""
        return self._marker.read_text("utf-8-sig", "replace").strip()

    def foreign_position(self) -> str:
        """Returns how far a program that keeps only the marker has read."""
        name = self.last().replace("\\", "/").rpartition("/")[2]
        return stamp_order(name)

    def names(self, day: str) -> set[str]:
        """Returns the names that are marked as read for a day."""
        if day not in self._names:
            self._names[day] = set()
            self._read_bytes[day] = 0
            self._read_more(day)
        return self._names[day]

    def refresh(self) -> None:
        """Takes in what another command of the same agent has marked meanwhile."""
        for day in self._names:
            self._read_more(day)

    def _read_more(self, day: str) -> None:
        """Loads the part of a day's list that has not been loaded yet."""
        with suppress(FileNotFoundError), (self.folder / day).open("rb") as file:
            file.seek(self._read_bytes[day])
            lines = os.fsdecode(file.read()).split("\n")
            self._read_bytes[day] = file.tell()
            self._names[day].update(line.replace("\0", "\n") for line in lines)

    def add(self, day: str, *names: str) -> None:
        """Marks the names as read."""
        # The line break comes first, so that a line cut short by a kill cannot spoil the next.
        lines = "".join("\n" + name.replace("\n", "\0") for name in names)
        append(private_folder(self.folder) / day, os.fsencode(lines))
        if day in self._names:
            self._names[day].update(names)

    def set_last(self, day: str, name: str) -> None:
        """Writes the marker."""
        write_atomic(self._marker, f"{day}/{name}\n".encode(errors="replace"))

    def settle(self, day: str, changed_ns: int) -> None:
        """Notes that the whole day is read, by dating its list from `changed_ns`, the time of the day's folder.

        While the two times agree, neither the list nor the folder needs to be read.
        """
        self.add(day)  # so that the list exists
        list_time_ns = _list_time_ns(changed_ns)
        os.utime(self.folder / day, ns=(list_time_ns, list_time_ns))
        self._names.pop(day, None)

    def is_settled(self, day: str, changed_ns: int) -> bool:
        """Tells whether the day's folder is unchanged since the whole day was read."""
        try:
            return (self.folder / day).stat().st_mtime_ns == _list_time_ns(changed_ns)
        except FileNotFoundError:
            return False


def _list_time_ns(changed_ns: int) -> int:
    """Returns a time one day before the folder's, since copying a bus can give list and folder the very same time."""
    return max(changed_ns - DAY_NS, 0)
