"""Reads and writes the pages of an Ogg file that holds one stream (RFC 3533)."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

MAGIC = b"OggS\0"  # the capture pattern, and the version
# The magic, flags, granule position, stream serial number, page number, checksum and count of lacing values.
HEADER = struct.Struct("<5sBqIIIB")
CHECKSUM_FIELD = slice(22, 26)
CONTINUES_PACKET, FIRST_PAGE, LAST_PAGE = 1, 2, 4
NO_POSITION = -1  # the granule position of a page on which no packet ends
SERIAL_NUMBER = 1
# A packet is stored in runs of this many bytes, each with its length as a lacing value. A shorter run ends the packet.
FULL_RUN_BYTES = 255
MOST_LACING_VALUES = 255

_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class DamagedOgg(Exception):
    """The file is cut short, has been altered, or is not Ogg."""


class Packet(NamedTuple):
    """A packet to be written."""

    content: bytes
    position: int  # the granule position at its end, in the codec's own unit
    ends_page: bool = False


@dataclass
class _Page:
    number: int
    flags: int
    position: int = NO_POSITION
    runs: list[bytes] = field(default_factory=list)

    def encode(self) -> bytes:
        header = HEADER.pack(MAGIC, self.flags, self.position, SERIAL_NUMBER, self.number, 0, len(self.runs))
        lacing_values = bytes(map(len, self.runs))
        page = bytearray().join([header, lacing_values, *self.runs])
        page[CHECKSUM_FIELD] = _checksum(page)
        return bytes(page)


def write_packets(file: BinaryIO, packets: Iterable[Packet]) -> int:
    """Writes the packets as one stream, and returns how many there were."""
    page = _Page(0, FIRST_PAGE)
    must_end_page = False
    count = 0
    for packet in packets:
        # The last run is short, and so is empty if the packet's length is a multiple of a full one.
        for start in range(0, len(packet.content) + 1, FULL_RUN_BYTES):
            if must_end_page or len(page.runs) == MOST_LACING_VALUES:
                file.write(page.encode())
                page = _Page(page.number + 1, CONTINUES_PACKET if start else 0)
                must_end_page = False
            page.runs.append(packet.content[start : start + FULL_RUN_BYTES])
        page.position = packet.position
        must_end_page = packet.ends_page
        count += 1
    if count:
        page.flags |= LAST_PAGE
        file.write(page.encode())
    return count


def read_packets(file: BinaryIO) -> Iterator[bytes]:
    """Yields the stream's packets. Raises `DamagedOgg` at the first fault, after those that came before it."""
    packet = bytearray()
    flags = 0
    while header := file.read(HEADER.size):
        flags, runs = _read_page(header, file)
        for run in runs:
            packet += run
            if len(run) < FULL_RUN_BYTES:
                yield bytes(packet)
                packet.clear()
    if packet or not flags & LAST_PAGE:
        raise DamagedOgg("the stream has no end")


def _read_page(header: bytes, file: BinaryIO) -> tuple[int, list[bytes]]:
    """Reads the rest of the page that begins with `header`, and returns its flags and its runs."""
    if len(header) < HEADER.size or not header.startswith(MAGIC):
        raise DamagedOgg("a page has no header")
    _, flags, *_, lacing_count = HEADER.unpack(header)
    lacing_values = file.read(lacing_count)
    runs = [file.read(size) for size in lacing_values]
    if len(lacing_values) < lacing_count or sum(map(len, runs)) < sum(lacing_values):
        raise DamagedOgg("a page is cut short")
    page = bytearray().join([header, lacing_values, *runs])
    page[CHECKSUM_FIELD] = bytes(4)
    if _checksum(page) != header[CHECKSUM_FIELD]:
        raise DamagedOgg("a page has the wrong checksum")
    return flags, runs


def _checksum(page: bytearray) -> bytes:
    """Returns the checksum, as it is stored, of a page whose checksum field holds zeros.

    Ogg's CRC has the same polynomial as zlib's, which is far quicker than a loop in Python. But zlib takes each byte's
    bits in the opposite order, and inverts the sum before and after, so both are undone here.
    """
    mirrored = zlib.crc32(page.translate(_REVERSED_BITS), 0xFFFF_FFFF) ^ 0xFFFF_FFFF
    return mirrored.to_bytes(4, "big").translate(_REVERSED_BITS)
