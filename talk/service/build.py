"""Which installation of talk this is, and whether it is newer than another."""

import os
import re
import sys
import zlib
from typing import NamedTuple

import talk


class Build(NamedTuple):
    """Identifies an installation of talk. It changes with any upgrade or edit."""

    version: str
    installation: str = ""  # a checksum of where it is
    files: str = ""  # a checksum of its files' names and times
    modified_ns: int = 0  # when its newest file was

    def __str__(self) -> str:
        return f"{self.version}+{self.installation}.{self.files}.{self.modified_ns}"

    @staticmethod
    def parse(text: str) -> Build:
        """0.1.0 gave only its version and a checksum, and so counts as older than any other."""
        parts = re.fullmatch(r"(.*)\+(\w+)\.(\w+)\.([0-9]{1,20})", text)
        if not parts:
            return Build(text.partition("+")[0])
        return Build(parts[1], parts[2], parts[3], int(parts[4]))

    def replaces(self, running: Build) -> bool:
        """Of two installations only the newer replaces the other, so they cannot take turns at it."""
        if self.installation == running.installation:  # the running one's files are gone, whichever is newer
            return self != running
        return self._order() > running._order()

    def _order(self) -> tuple[list[int], int]:
        return [int(number) for number in re.findall(r"[0-9]{1,9}", self.version)], self.modified_ns


def own_build() -> Build:
    package = os.path.dirname(talk.__file__)  # noqa: PTH120 (pathlib would take longer than the rest of this)
    times = sorted(_file_times(package))
    newest = max(time_ns for _, time_ns in times)
    return Build(talk.__version__, _checksum([sys.prefix, package]), _checksum(times), newest)


def _file_times(folder: str) -> list[tuple[str, int]]:
    times = []
    for entry in os.scandir(folder):
        if entry.name.startswith(".") or entry.name == "__pycache__":  # such as an editor's swap file
            continue
        if entry.is_dir():
            times += _file_times(entry.path)
        else:
            times.append((entry.path, entry.stat().st_mtime_ns))
    return times


def _checksum(value: object) -> str:
    return f"{zlib.crc32(ascii(value).encode()):08x}"
