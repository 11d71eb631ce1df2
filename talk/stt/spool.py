"""The earlier part of a long utterance. It is needed again only if recognition fails, so it waits on the disk."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from talk.audio.capture.pipeline import AudioFrame


class _Extent(NamedTuple):
    """Where some frames lie in the file."""

    offset: int
    size_bytes: int


class Spool:
    """Holds frames in a file that has no name, and so goes with the process."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._parts: list[_Extent | bytes] = []  # a part that could not be written stays in memory

    def put(self, frames: list[AudioFrame]) -> None:
        packed = pickle.dumps(frames)
        self._parts.append(packed)
        with suppress(OSError):
            if not self._file:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            offset = self._file.seek(0, os.SEEK_END)
            if self._file.write(packed) == len(packed):
                self._parts[-1] = _Extent(offset, len(packed))

    def __iter__(self) -> Iterator[AudioFrame]:
        for part in self._parts:
            packed = part if isinstance(part, bytes) else self._read(part)
            yield from pickle.loads(packed)

    def _read(self, extent: _Extent) -> bytes:
        assert self._file
        self._file.seek(extent.offset)
        return self._file.read(extent.size_bytes)

    def clear(self) -> None:
        if self._file:
            self._file.close()
        self._file = None
        self._parts = []
