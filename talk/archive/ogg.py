"""Joins Opus files into one stream, page by page. Encoding them anew would take minutes and cost quality."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from mutagen import MutagenError
from mutagen.ogg import OggPage

from talk.fs import replacing

HEADERS = 2  # the identification packet, then the comments
# Samples at 48 kHz in a frame, by the configuration in a packet's first byte (RFC 6716, section 3.1).
FRAME_SAMPLES = [480, 960, 1920, 2880] * 3 + [480, 960] * 2 + [120, 240, 480, 960] * 4
PAGE_PACKETS = 40  # a page has room for 255 segments, and a frame takes at most six


def join_opus(sources: Iterable[Path], target: Path, unusable: Callable[[Path], None]) -> bool:
    """False if there was nothing to join."""
    pages = _pages(_joined(sources, unusable))
    first = next(pages, None)
    if first is None:
        return False
    with replacing(target) as temporary, temporary.open("wb") as out:
        out.writelines(page.write() for page in chain([first], pages))  # type: ignore[no-untyped-call]
    return True


def _joined(sources: Iterable[Path], unusable: Callable[[Path], None]) -> Iterator[bytes]:
    """The first file's headers, then the sound of all."""
    begun = False
    for source in sources:
        packets = _packets(source)
        start = list(islice(packets, HEADERS + 1))
        if len(start) <= HEADERS or start[0][:8] != b"OpusHead" or start[0][9:10] != b"\x01":
            unusable(source)
            continue
        yield from start[HEADERS if begun else 0 :]
        yield from packets
        begun = True


def _packets(path: Path) -> Iterator[bytes]:
    """As far as the file is whole."""
    unfinished = b""
    with path.open("rb") as file, suppress(EOFError, MutagenError):
        while True:
            page = OggPage(file)  # type: ignore[no-untyped-call]
            packets = [unfinished + b"".join(page.packets[:1]), *page.packets[1:]]
            unfinished = b"" if page.complete else packets.pop()
            yield from filter(None, packets)


def _pages(packets: Iterator[bytes]) -> Iterator[OggPage]:
    page, position, sequence = None, 0, 0
    for count, packet in enumerate(packets):
        if page is None or count <= HEADERS or len(page.packets) >= PAGE_PACKETS:
            if page:
                yield page
            page = OggPage()  # type: ignore[no-untyped-call]
            page.serial, page.sequence, page.first = 1, sequence, not sequence
            sequence += 1
        position += _samples(packet) if count >= HEADERS else 0
        page.packets.append(packet)
        page.position = position
    if page:
        page.last = True
        yield page


def _samples(packet: bytes) -> int:
    code = packet[0] & 3
    frames = int.from_bytes(packet[1:2]) & 63 if code == 3 else min(code + 1, 2)
    return frames * FRAME_SAMPLES[packet[0] >> 3]
