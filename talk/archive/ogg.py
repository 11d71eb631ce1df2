"""Joins Opus files into one stream, packet by packet. Encoding them anew would take minutes and cost quality."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from talk.archive.ogg_pages import DamagedOgg, Packet, read_packets, write_packets
from talk.fs import replacing

HEADER_PACKETS = 2  # the identification packet, then the comments
CHANNEL_COUNT_FIELD = slice(9, 10)  # of the identification packet
# Samples at 48 kHz in a frame, by the configuration in a packet's first byte (RFC 6716, section 3.1).
FRAME_SAMPLES = [480, 960, 1920, 2880] * 3 + [480, 960] * 2 + [120, 240, 480, 960] * 4
PACKETS_PER_PAGE = 40  # under a second of sound, as players seek by the page


class _NothingToJoin(Exception):
    """Leaves the target as it is."""


def join_opus(sources: Sequence[Path], target: Path, on_unusable: Callable[[Path], None]) -> bool:
    """Writes the sources' sound to the target, in order, and returns whether there was any.

    A source that is not mono Opus, or has no sound, is left out and passed to `on_unusable`.
    """
    if not sources:
        return False
    try:
        with replacing(target) as temporary, temporary.open("wb") as file:
            packets = _joined_packets(sources, on_unusable)
            if not write_packets(file, _with_positions(packets)):
                raise _NothingToJoin
    except _NothingToJoin:
        return False
    return True


def _joined_packets(sources: Iterable[Path], on_unusable: Callable[[Path], None]) -> Iterator[bytes]:
    """Yields the first usable file's headers, and then the audio packets of all."""
    needs_headers = True
    for source in sources:
        packets = _intact_packets(source)
        headers = list(islice(packets, HEADER_PACKETS))
        first_audio = next(packets, None)
        if first_audio is None or not _is_mono_opus(headers[0]):
            on_unusable(source)
            continue
        if needs_headers:
            yield from headers
            needs_headers = False
        yield first_audio
        yield from packets


def _is_mono_opus(identification: bytes) -> bool:
    return identification.startswith(b"OpusHead") and identification[CHANNEL_COUNT_FIELD] == b"\x01"


def _intact_packets(path: Path) -> Iterator[bytes]:
    """Yields the packets that are not empty, as far as the file is whole."""
    with path.open("rb") as file, suppress(DamagedOgg):
        yield from filter(None, read_packets(file))


def _with_positions(packets: Iterator[bytes]) -> Iterator[Packet]:
    """Gives each packet its count of samples so far, and says where pages end. Each header gets a page of its own."""
    for header in islice(packets, HEADER_PACKETS):
        yield Packet(header, 0, ends_page=True)
    position = 0
    for count, packet in enumerate(packets, start=1):
        position += _sample_count(packet)
        yield Packet(packet, position, ends_page=count % PACKETS_PER_PAGE == 0)


def _sample_count(packet: bytes) -> int:
    """Returns how many samples an audio packet decodes to, at 48 kHz."""
    configuration = packet[0] >> 3
    match packet[0] & 0b11:
        case 0:
            frame_count = 1
        case 1 | 2:
            frame_count = 2
        case _:  # the count is in the next byte
            frame_count = int.from_bytes(packet[1:2]) & 0b11_1111
    return frame_count * FRAME_SAMPLES[configuration]
