"""Audio on the wire. What comes back may be bare PCM or a WAV whatever was asked for, and is cut anywhere."""

import io
import struct
from typing import NamedTuple

import numpy as np
import soundfile

from talk.audio.samples import RATE, Resampler, Samples, resampled, silence
from talk.net.faults import Garbled

PCM, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE
PACKED = (b"ID3\x02", b"ID3\x03", b"ID3\x04", b"OggS", b"fLaC")
LONGEST_HEADER = 2**20


def pcm_bytes(samples: Samples) -> bytes:
    return np.round(np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def wav_upload(samples: Samples) -> dict[str, tuple[str, bytes, str]]:
    file = io.BytesIO()
    soundfile.write(file, np.clip(samples, -1, 1), RATE, "PCM_16", format="WAV")
    return {"file": ("speech.wav", file.getvalue(), "audio/wav")}


class _Layout(NamedTuple):
    rate: int
    channels: int = 1
    width: int = 2
    encoding: int = PCM

    def samples(self, data: bytes) -> Samples:
        if self.encoding == FLOAT:
            values = np.clip(np.nan_to_num(np.frombuffer(data, f"<f{self.width}")), -1, 1)
        else:  # the top two bytes are all that a speaker can tell apart
            values = np.frombuffer(data, np.uint8).reshape(-1, self.width)[:, -2:].copy().view("<i2") / 32768
        return np.asarray(values.reshape(-1, self.channels).mean(axis=1), np.float32)


class Decoder:
    """Gives mono samples at `rate`. Bare PCM is taken to be at `bare_rate`, or else at `rate` already."""

    def __init__(self, rate: int, bare_rate: int = 0, is_packed: bool = False) -> None:
        self._rate, self._is_packed = rate, is_packed
        self._layout = _Layout(bare_rate or rate)
        self._resample = Resampler(self._layout.rate, rate)
        self._held = b""
        self._left: float = 0  # bytes until a header may come. Some servers repeat it; others give a false length
        self._begun = self._over = False

    def feed(self, data: bytes) -> Samples:
        self._held += data
        parts = [silence()]
        while not self._over and (self._left or self._pass_header()):
            frame = self._layout.width * self._layout.channels
            if not (count := int(min(self._left, len(self._held))) // frame * frame):
                break
            parts.append(self._resample(self._layout.samples(self._held[:count])))
            self._held, self._left = self._held[count:], self._left - count
        return np.concatenate(parts)

    def finish(self) -> Samples:
        if self._is_packed and self._held:
            try:
                samples, rate = soundfile.read(io.BytesIO(self._held), dtype="float32", always_2d=True)
            except soundfile.LibsndfileError:
                raise Garbled("audio in a format that talk cannot read") from None
            return resampled(samples.mean(axis=1), rate, self._rate)
        return self._resample(silence(), last=True)

    def _pass_header(self) -> bool:
        """Whether samples come next."""
        mark = self._held[:4]
        if len(mark) < 4:
            return False
        if mark == b"RIFF":
            self._is_packed = False
            return self._read_wav_header()
        self._is_packed |= mark in PACKED and not self._begun
        self._over = self._is_packed or (self._begun and mark in (b"LIST", b"id3 "))
        self._left, self._begun = float("inf"), True
        return not self._over

    def _read_wav_header(self) -> bool:
        at, held, layout = 12, self._held, None
        while len(held) >= at + 8:
            name, size = struct.unpack_from("<4sI", held, at)
            if name == b"data" and layout:
                if layout.rate != self._layout.rate:
                    self._resample = Resampler(layout.rate, self._rate)
                self._layout, self._held, self._begun = layout, held[at + 8 :], True
                self._left = size - size % (layout.width * layout.channels)
                return bool(self._left) or self._pass_header()
            if name == b"data" or at + size > LONGEST_HEADER:
                raise Garbled("a damaged WAV header")
            if name == b"fmt " and len(held) >= at + 8 + size:
                layout = _layout(held[at + 8 : at + 8 + size])
            at += 8 + size + size % 2
        return False


def _layout(fields: bytes) -> _Layout:
    encoding, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", fields.ljust(16, b"\0"))
    if encoding == EXTENSIBLE:
        encoding = int.from_bytes(fields[24:26], "little")
    is_known = (encoding == PCM and bits in (16, 24, 32)) or (encoding == FLOAT and bits in (32, 64))
    if not (is_known and channels and 4000 <= rate <= 384_000):
        raise Garbled("a kind of WAV that talk cannot read")
    return _Layout(rate, channels, bits // 8, encoding)
