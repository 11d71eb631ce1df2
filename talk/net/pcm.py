"""Audio on the wire. What comes back may be bare PCM or a WAV whatever was asked for, and is cut anywhere."""

import io
import math
import struct
from typing import NamedTuple

import numpy as np
import soundfile

from talk.audio.samples import RATE, Resampler, Samples, resampled, silence
from talk.net.faults import Garbled

# WAV's codes for an encoding.
PCM = 1
FLOAT = 3
EXTENSIBLE = 0xFFFE  # the real code is further on in the format chunk
EXTENSIBLE_CODE_BYTES = slice(24, 26)
READABLE_BITS = {PCM: (16, 24, 32), FLOAT: (32, 64)}
LOWEST_RATE = 4000
HIGHEST_RATE = 384_000

RIFF_HEADER_BYTES = 12
CHUNK_HEADER = struct.Struct("<4sI")  # its name and its size
FORMAT_FIELDS = struct.Struct("<HHIIHH")
LONGEST_HEADER_BYTES = 2**20

SIGNATURE_BYTES = 4
COMPRESSED_SIGNATURES = (b"ID3\x02", b"ID3\x03", b"ID3\x04", b"OggS", b"fLaC")
TRAILER_SIGNATURES = (b"LIST", b"id3 ")  # of the metadata after a WAV's samples


def pcm_bytes(samples: Samples) -> bytes:
    """Encodes the samples as bare 16-bit little-endian PCM."""
    return np.round(np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def wav_upload(samples: Samples) -> dict[str, tuple[str, bytes, str]]:
    """Returns the `files` of a form that uploads the samples as a 16-bit WAV."""
    file = io.BytesIO()
    soundfile.write(file, np.clip(samples, -1, 1), RATE, "PCM_16", format="WAV")
    return {"file": ("speech.wav", file.getvalue(), "audio/wav")}


class _Format(NamedTuple):
    """How samples are stored as bytes."""

    rate: int
    channels: int = 1
    sample_bytes: int = 2
    encoding: int = PCM

    @property
    def stride_bytes(self) -> int:
        """The size of one sample for each channel."""
        return self.sample_bytes * self.channels

    def decode(self, data: bytes) -> Samples:
        """Returns the mono samples in a whole number of strides."""
        if self.encoding == FLOAT:
            floats = np.frombuffer(data, f"<f{self.sample_bytes}")
            values = np.clip(np.nan_to_num(floats), -1, 1)
        else:  # the top two bytes are all that a speaker can tell apart
            top_bytes = np.frombuffer(data, np.uint8).reshape(-1, self.sample_bytes)[:, -2:]
            values = top_bytes.copy().view("<i2") / 32768
        mono = values.reshape(-1, self.channels).mean(axis=1)
        return np.asarray(mono, np.float32)


class Decoder:
    """Turns a stream of bytes into mono samples at `rate`.

    Bare PCM is taken to be at `bare_rate`, or else at `rate` already. Compressed audio is decoded only at its end.
    """

    def __init__(self, rate: int, bare_rate: int = 0, is_compressed: bool = False) -> None:
        self._rate = rate
        self._is_compressed = is_compressed
        self._format = _Format(bare_rate or rate)
        self._resample = Resampler(self._format.rate, rate)
        self._buffer = b""
        self._bytes_to_header: float = 0  # until one may come. Some servers repeat it; others give a false length
        self._has_begun = False
        self._is_streaming = True  # until the bytes prove to be compressed audio or a trailer

    def feed(self, data: bytes) -> Samples:
        """Returns the samples that can be decoded so far, and keeps the rest of the bytes."""
        self._buffer += data
        decoded = [silence()]
        while self._is_streaming:
            if not self._bytes_to_header and not self._skip_header():
                break
            available_bytes = int(min(self._bytes_to_header, len(self._buffer)))
            whole_bytes = available_bytes - available_bytes % self._format.stride_bytes
            if not whole_bytes:
                break
            samples = self._format.decode(self._buffer[:whole_bytes])
            decoded.append(self._resample(samples))
            self._buffer = self._buffer[whole_bytes:]
            self._bytes_to_header -= whole_bytes
        return np.concatenate(decoded)

    def finish(self) -> Samples:
        """Returns the last samples, which for compressed audio are all of them."""
        if self._is_compressed and self._buffer:
            try:
                samples, rate = soundfile.read(io.BytesIO(self._buffer), dtype="float32", always_2d=True)
            except soundfile.LibsndfileError:
                raise Garbled("audio in a format that talk cannot read") from None
            return resampled(samples.mean(axis=1), rate, self._rate)
        return self._resample(silence(), last=True)

    def _skip_header(self) -> bool:
        """Takes any header off the start of the buffer, and returns whether samples come next."""
        signature = self._buffer[:SIGNATURE_BYTES]
        if len(signature) < SIGNATURE_BYTES:
            return False
        if signature == b"RIFF":
            self._is_compressed = False
            return self._skip_wav_header()
        if not self._has_begun and signature in COMPRESSED_SIGNATURES:
            self._is_compressed = True
        is_trailer = self._has_begun and signature in TRAILER_SIGNATURES
        self._is_streaming = not (self._is_compressed or is_trailer)
        self._bytes_to_header = math.inf
        self._has_begun = True
        return self._is_streaming

    def _skip_wav_header(self) -> bool:
        """Takes a WAV's header off the buffer once all of it has come, and returns whether samples come next."""
        header = _parse_wav_header(self._buffer)
        if header is None:
            return False
        if header.format.rate != self._format.rate:
            self._resample = Resampler(header.format.rate, self._rate)
        self._format = header.format
        self._buffer = self._buffer[header.header_bytes :]
        self._bytes_to_header = header.data_bytes - header.data_bytes % header.format.stride_bytes
        self._has_begun = True
        if self._bytes_to_header:
            return True
        return self._skip_header()  # a streaming server may give no length


class _WavHeader(NamedTuple):
    format: _Format
    header_bytes: int
    data_bytes: int  # as the header claims


def _parse_wav_header(data: bytes) -> _WavHeader | None:
    """Reads the WAV header at the start of the bytes. Returns None if they end before it does."""
    offset = RIFF_HEADER_BYTES
    sample_format = None
    while len(data) >= offset + CHUNK_HEADER.size:
        name, size = CHUNK_HEADER.unpack_from(data, offset)
        content_start = offset + CHUNK_HEADER.size
        content_end = content_start + size
        if name == b"data" and sample_format:
            return _WavHeader(sample_format, header_bytes=content_start, data_bytes=size)
        if name == b"data" or offset + size > LONGEST_HEADER_BYTES:
            raise Garbled("a damaged WAV header")
        if name == b"fmt " and len(data) >= content_end:
            sample_format = _parse_format(data[content_start:content_end])
        offset = content_end + size % 2  # chunks are padded to an even size
    return None


def _parse_format(content: bytes) -> _Format:
    """Reads a WAV's format chunk, and raises if its samples cannot be decoded."""
    encoding, channels, rate, _, _, bits = FORMAT_FIELDS.unpack_from(content.ljust(FORMAT_FIELDS.size, b"\0"))
    if encoding == EXTENSIBLE:
        encoding = int.from_bytes(content[EXTENSIBLE_CODE_BYTES], "little")
    is_readable = bits in READABLE_BITS.get(encoding, ())
    if not (is_readable and channels and LOWEST_RATE <= rate <= HIGHEST_RATE):
        raise Garbled("a kind of WAV that talk cannot read")
    return _Format(rate, channels, bits // 8, encoding)
