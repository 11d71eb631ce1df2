"""Reads the sound of a file or a pipe a chunk at a time, so that its length does not matter."""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from itertools import groupby
from pathlib import Path
from typing import IO

import soundfile

from talk.audio.containers import MOST_CHUNK_SAMPLES, Chunk, Recording, UnknownFormat
from talk.audio.downmix import Downmix
from talk.audio.samples import Resampler, Samples, silence
from talk.errors import TalkError
from talk.notices import notice
from talk.paths import STANDARD_INPUT

PLAUSIBLE_RATES = range(4000, 768_001)
PIPE_CHUNK_BYTES = 2**20
MOST_PIPED_BYTES = 4_000_000_000
COPY_AGAIN = "If there is a whole copy, use that."


def mono_chunks(path: Path, rate: int) -> Iterator[Samples]:
    """Yields the file's sound as mono at `rate`. Of a damaged file it yields what there is, with a notice."""
    name = "the standard input" if path == STANDARD_INPUT else str(path)
    try:
        with _seekable(path, name) as file:
            yield from _as_mono(_chunks(file, name), name, rate)
    except OSError as error:
        raise TalkError(f"cannot read {name}: {error.strerror}", "Check the path and its permissions.") from None


@contextmanager
def _seekable(path: Path, name: str) -> Iterator[IO[bytes]]:
    """Gives the open file or, for a pipe, a temporary copy. An M4A, for one, may have its index at the end."""
    with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
        if file.isatty():
            raise TalkError(f"{name} is a terminal", "Pipe a recording in, or name its file.")
        chunk = file.read(PIPE_CHUNK_BYTES)
        if not chunk:
            raise TalkError(f"{name} is empty", "Check whatever made it.")
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            while chunk:
                copy.write(chunk)
                if copy.tell() > MOST_PIPED_BYTES:
                    raise TalkError(f"{name} gave over {MOST_PIPED_BYTES // 10**9} GB", "Save it, and name the file.")
                chunk = file.read(PIPE_CHUNK_BYTES)
            yield copy


def _chunks(file: IO[bytes], name: str) -> Iterator[Chunk]:
    """Yields the sound as the file has it, and then says what was wrong with the file."""
    try:
        recording = Recording(file)
    except UnknownFormat:
        yield from _chunks_of_rare_format(file, name)
        return
    with closing(recording):
        read_s = 0.0
        for chunk in recording.chunks():
            read_s += len(chunk.samples) / chunk.rate
            yield chunk
        fault = _fault(recording)
    if fault and not read_s:
        raise TalkError(f"{name} {fault}, and none of it can be read", COPY_AGAIN)
    if fault:
        loss = "parts of it are lost" if recording.is_damaged else f"only its first {read_s:.1f} s can be read"
        notice(f"{name} {fault}: {loss}. {COPY_AGAIN}")
    if recording.is_unfinished:
        notice(f"{name} is unfinished, as a killed recorder leaves a file. All of its {read_s:.1f} s were read.")
    if recording.track_count > 1:
        notice(f"{name} has {recording.track_count} sound tracks, and only the main one was read.")


def _fault(recording: Recording) -> str:
    """Says why the sound that was read is not all of the recording, or nothing if it is."""
    if recording.is_damaged:
        return "is damaged"
    if recording.is_cut_short:
        return "seems to be cut short"
    if recording.has_unread_end:
        return "holds more than its header says, as a joined or unfinished recording does"
    return ""


def _chunks_of_rare_format(file: IO[bytes], name: str) -> Iterator[Chunk]:
    """Reads the few formats that libsndfile has and FFmpeg lacks, such as MATLAB's and HTK's."""
    file.seek(0)
    try:
        with soundfile.SoundFile(file) as sound:
            chunk_samples = min(sound.samplerate, MOST_CHUNK_SAMPLES // sound.channels)
            while len(samples := sound.read(chunk_samples, "float32", always_2d=True)):
                yield Chunk(samples, sound.samplerate)
    except soundfile.LibsndfileError, TypeError:  # TypeError: a .raw file, which has no header
        remedy = "Give a whole recording, such as WAV, FLAC, MP3, M4A, Ogg or a video. A playlist is not followed."
        raise TalkError(f"cannot read {name} as audio: no audio was found in it", remedy) from None


def _as_mono(chunks: Iterable[Chunk], name: str, rate: int) -> Iterator[Samples]:
    for (own_rate, channels), run in groupby(chunks, key=lambda chunk: (chunk.rate, chunk.samples.shape[1])):
        if own_rate not in PLAUSIBLE_RATES:
            raise TalkError(f"{name} claims {own_rate:,} samples a second", f"Its header is damaged. {COPY_AGAIN}")
        resample = Resampler(own_rate, rate)
        downmix = Downmix(channels)
        for chunk in run:
            yield resample(downmix(chunk.samples))
        yield resample(silence(), last=True)
