"""Decodes the sound in an audio or video file, through PyAV. Importing this costs 15 MB, so it waits for a file."""

import os
from collections.abc import Iterator
from itertools import groupby
from typing import IO, Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from talk.audio import headers
from talk.audio.samples import Samples

# The formats that hold their own sound. Others, such as HLS, concat and SDP, would open the files that they name.
FORMATS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,eac3,flac,flv,loas,matroska,mov,mp3,mpeg,mpegts,mxf,ogg,w64,wav,wv"
# With no protocol allowed, a reference inside one of those cannot be opened either.
ONLY_THIS_FILE = {"format_whitelist": FORMATS, "protocol_whitelist": "none"}
STATE_THEIR_LENGTH = {"aiff", "ape", "asf", "avi", "caf", "flac", "matroska", "mov", "wv"}  # others estimate it
END_WITH_THEIR_SOUND = {"aiff", "au", "caf", "flac", "mp3", "w64", "wav"}  # others may have an index there
# Telephone codecs that FFmpeg takes for others in these formats, and makes noise of.
MISREAD = {("au", "adpcm_g726le"), ("wav", "adpcm_g726"), ("wav", "amr_nb")}

MOST_CHUNK_SAMPLES = 2**20  # of all channels together
# A gap between timestamps is filled with silence, unless it is only rounding or a jump in the recorder's clock.
SHORTEST_GAP_S = 0.1
LONGEST_GAP_S = 3600
# A file is taken to be whole while it is out by no more than these.
MOST_MISSING_S = 2
MOST_MISSING_SHARE = 0.1
MOST_BAD_PACKETS = 2  # the tags where two files were joined make one
MOST_TRAILING_SHARE = 0.1
MOST_TRAILING_BYTES = 4096


class Chunk(NamedTuple):
    """Up to about a second of sound."""

    samples: Samples  # a column for each channel
    rate: int


class UnknownFormat(Exception):
    """The file is not in a format that is read here, or has no sound."""


class Recording:
    """The main sound track of an open file. Once its `chunks` are read, it tells what was wrong with the file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._size_bytes = file.seek(0, os.SEEK_END)
        self._header = headers.inspect(file)
        options = ONLY_THIS_FILE | ({"ignore_length": "1"} if self._header.is_unfinished else {})
        file.seek(0)
        try:
            self._container: InputContainer = av.open(_Nameless(file), "r", container_options=options)
        except av.FFmpegError:
            raise UnknownFormat from None
        self._format = self._container.format.name.partition(",")[0]
        tracks = [track for track in self._container.streams.audio if self._can_decode(track)]
        if not tracks:
            self._container.close()
            raise UnknownFormat
        self.track_count = len(tracks)
        self._track = max(tracks, key=lambda track: av.stream.Disposition.default in track.disposition)
        self._start_s = (self._container.start_time or 0) / av.time_base

        self._reached_s = 0.0  # by the packets of any track
        self._reached_bytes = 0
        self._bad_packets = 0
        self._ended_badly = False

    def close(self) -> None:
        self._container.close()

    def chunks(self) -> Iterator[Chunk]:
        # Files that were joined may differ in any of these.
        runs = groupby(self._frames(), key=lambda frame: (frame.sample_rate, frame.layout.name, frame.format.name))
        expected_s = self._start_s
        for _, frames in runs:
            converter = None
            for frame in frames:
                converter = converter or _Converter(frame)
                gap_s = 0 if frame.time is None else frame.time - expected_s
                if SHORTEST_GAP_S < gap_s < LONGEST_GAP_S:
                    yield from converter.silence(gap_s)
                expected_s += gap_s + frame.samples / frame.sample_rate
                yield from converter.convert(frame)
            if converter:
                yield from converter.convert(None)

    @property
    def is_unfinished(self) -> bool:
        """Tells whether the header left out sound that has been read all the same."""
        return self._header.is_unfinished

    @property
    def is_damaged(self) -> bool:
        return self._bad_packets > MOST_BAD_PACKETS

    @property
    def is_cut_short(self) -> bool:
        if self._header.is_cut_short or self._ended_badly:
            return True
        stated_s = self._stated_length_s()
        return stated_s - self._reached_s > min(MOST_MISSING_S, MOST_MISSING_SHARE * stated_s) + SHORTEST_GAP_S

    @property
    def has_unread_end(self) -> bool:
        trailing_bytes = self._size_bytes - self._reached_bytes
        most_bytes = max(MOST_TRAILING_SHARE * self._size_bytes, MOST_TRAILING_BYTES)
        has_only_sound = self._format in END_WITH_THEIR_SOUND and len(self._container.streams) == 1
        return has_only_sound and trailing_bytes > most_bytes

    def _can_decode(self, track: av.AudioStream) -> bool:
        return bool(track.codec_context) and (self._format, track.codec_context.codec.canonical_name) not in MISREAD

    def _stated_length_s(self) -> float:
        """Returns the length that the header gives, or 0 if it gives none."""
        # An MP3's length is in the same optional header as the encoder's delay, which moves its start.
        is_stated = self._format in STATE_THEIR_LENGTH or (self._format == "mp3" and self._start_s > 0)
        return (self._container.duration or 0) / av.time_base if is_stated else 0

    def _frames(self) -> Iterator[av.AudioFrame]:
        """Yields what can be decoded, going on past a bad packet."""
        for packet in self._packets():
            try:
                frames = self._track.decode(packet)
            except av.FFmpegError:
                self._bad_packets += 1
                self._ended_badly = True
                continue
            if packet.size:  # the last one is empty, and only flushes the decoder
                self._ended_badly = False
            yield from frames

    def _packets(self) -> Iterator[av.Packet[Any]]:
        """Yields the track's packets, and notes how far into the file those of all tracks reach."""
        try:
            for packet in self._container.demux():
                if packet.pts is not None:
                    end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._reached_s = max(self._reached_s, end_s)
                self._reached_bytes = max(self._reached_bytes, (packet.pos or 0) + packet.size)
                if packet.stream is self._track:
                    yield packet
        except av.FFmpegError:
            self._ended_badly = True


class _Converter:
    """Gathers frames of one kind into chunks of floats."""

    def __init__(self, first: av.AudioFrame) -> None:
        self._rate = first.sample_rate
        self._channels = first.layout.nb_channels
        self._chunk_samples = min(self._rate, MOST_CHUNK_SAMPLES // self._channels)
        self._resampler = self._new_resampler()

    def convert(self, frame: av.AudioFrame | None) -> Iterator[Chunk]:
        """Yields the chunks that are full. Given None, it yields the rest."""
        for converted in self._resampler.resample(frame):
            yield Chunk(np.asarray(converted.to_ndarray(), np.float32).reshape(-1, self._channels), self._rate)

    def silence(self, seconds: float) -> Iterator[Chunk]:
        """Yields the sound that is held back, and then so much silence."""
        yield from self.convert(None)
        self._resampler = self._new_resampler()
        for left in range(round(seconds * self._rate), 0, -self._chunk_samples):
            yield Chunk(np.zeros((min(left, self._chunk_samples), self._channels), np.float32), self._rate)

    def _new_resampler(self) -> av.AudioResampler:
        return av.AudioResampler("flt", frame_size=self._chunk_samples)


class _Nameless:
    """A file without its name, so that its content alone tells the format."""

    def __init__(self, file: IO[bytes]) -> None:
        self.read = file.read
        self.seek = file.seek
        self.tell = file.tell
