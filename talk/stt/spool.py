"""The earlier part of a long utterance. It is needed again only if recognition fails, so it waits on the disk."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from talk.audio.capture.pipeline import AudioFrame


class Spool:
    """Its file has no name, and goes with the process."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._parts: list[bytes | tuple[int, int]] = []  # where in the file, or what there was no room for

    def put(self, frames: list[AudioFrame]) -> None:
        packed = pickle.dumps(frames)
        self._parts.append(packed)
        with suppress(OSError):
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            at = self._file.seek(0, 2)
            if self._file.write(packed) == len(packed):
                self._parts[-1] = (at, len(packed))

    def __iter__(self) -> Iterator[AudioFrame]:
        for part in self._parts:
            yield from pickle.loads(part if isinstance(part, bytes) else self._read(*part))

    def _read(self, at: int, length: int) -> bytes:
        assert self._file
        self._file.seek(at)
        return self._file.read(length)

    def clear(self) -> None:
        if self._file:
            self._file.close()
        self._file, self._parts = None, []
