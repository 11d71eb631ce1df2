"""Checks the sizes that a WAV or Ogg file states against what it holds. FFmpeg reads on without a word."""

import os
import re
import struct
from typing import IO, NamedTuple

CHUNK_HEADER = struct.Struct("<4sI")  # of a WAV: the chunk's name and size
FIRST_CHUNK_AT = 12
TOTAL_SIZE_AT = {b"RF64": 20, b"riff": 16}  # in the two kinds of WAV whose sizes have eight bytes
MOST_CHUNKS = 100  # before the data
UNKNOWN_SIZE_BYTES = 0x7F00_0000  # from here up, a size stands for "unknown", as when it was written to a pipe
MOST_STRAY_BYTES = 1000  # that may be missing or left over in a whole file
OGG_HEADER_BYTES = 27  # the last of them counts the lengths that follow
LARGEST_OGG_PAGE_BYTES = 65_307


class Findings(NamedTuple):
    is_cut_short: bool = False
    is_unfinished: bool = False  # sound follows where the header says that it ends, as a killed recorder leaves it


def inspect(file: IO[bytes]) -> Findings:
    """Returns what is wrong with the file's sizes. In other formats it finds nothing."""
    size_bytes = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(FIRST_CHUNK_AT)
    if start.startswith(b"RIFF") and start.endswith(b"WAVE"):
        return _inspect_wav(file, size_bytes)
    if start[:4] in TOTAL_SIZE_AT:
        file.seek(TOTAL_SIZE_AT[start[:4]])
        stated_bytes = int.from_bytes(file.read(8), "little", signed=True)
        return Findings(is_cut_short=stated_bytes - size_bytes > MOST_STRAY_BYTES)
    if start.startswith(b"OggS"):
        return Findings(is_cut_short=_ends_within_ogg_page(file, size_bytes))
    return Findings()


def _inspect_wav(file: IO[bytes], size_bytes: int) -> Findings:
    data_bytes = _seek_wav_data(file)
    if data_bytes is None or data_bytes >= UNKNOWN_SIZE_BYTES:
        return Findings()
    data_end = file.tell() + data_bytes + data_bytes % 2
    file.seek(data_end)
    is_chunk_next = re.fullmatch(rb"[A-Za-z_][\w ]{3}|ID3.", file.read(4))  # such as a tag, or a second file
    is_unfinished = size_bytes - data_end > MOST_STRAY_BYTES and not (data_bytes and is_chunk_next)
    return Findings(data_end - size_bytes > MOST_STRAY_BYTES, is_unfinished)


def _seek_wav_data(file: IO[bytes]) -> int | None:
    """Moves to the start of the samples, and returns their stated size."""
    for _ in range(MOST_CHUNKS):
        header = file.read(CHUNK_HEADER.size)
        if len(header) < CHUNK_HEADER.size:
            break
        name, chunk_bytes = CHUNK_HEADER.unpack(header)
        if name == b"data":
            return int(chunk_bytes)
        file.seek(chunk_bytes + chunk_bytes % 2, os.SEEK_CUR)
    return None


def _ends_within_ogg_page(file: IO[bytes], size_bytes: int) -> bool:
    file.seek(max(size_bytes - LARGEST_OGG_PAGE_BYTES, 0))
    end = file.read()
    page = end[max(end.rfind(b"OggS"), 0) :]
    if len(page) < OGG_HEADER_BYTES:
        return True
    body_at = OGG_HEADER_BYTES + page[OGG_HEADER_BYTES - 1]
    return len(page) < body_at + sum(page[OGG_HEADER_BYTES:body_at])
