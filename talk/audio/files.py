"""Reads and writes audio files a chunk at a time, so that their length does not matter."""

import errno
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import soundfile

from talk.audio.downmix import Downmix
from talk.audio.samples import Resampler, Samples, silence
from talk.errors import TalkError
from talk.fs import PRIVATE, replacing
from talk.notices import notice

FORMATS = {".wav": ("WAV", "PCM_16"), ".flac": ("FLAC", "PCM_16"), ".opus": ("OGG", "OPUS"), ".ogg": ("OGG", "OPUS")}
OPUS_RATE = 48_000
# libsndfile maps its compression levels 0 to 1 onto these bitrates.
HIGHEST_OPUS_BITRATE = 256_000
LOWEST_OPUS_BITRATE = 6000
PLAUSIBLE_RATES = range(4000, 768_001)
MOST_CHUNK_SAMPLES = 2**20  # of all channels together
PIPE_CHUNK_BYTES = 2**20
MOST_PIPED_BYTES = 4_000_000_000
UNKNOWN_SIZE_BYTES = 0x7F00_0000  # from here up, a header's size stands for "unknown"
UNKNOWN_LENGTH_SAMPLES = 2**62
# A file is taken to be whole while it differs from its header by no more than these.
MOST_MISSING_BYTES = 1000
LEAST_READABLE_SHARE = 0.9
MOST_TRAILING_SHARE = 0.1
MOST_TRAILING_BYTES = 4096
NO_SUCH_FILE = 7  # an error code, which libsndfile also says of a file that is called .mp3 and is not
CONVERT = "`ffmpeg -i FILE out.wav` converts or mends most files."


class _InOrder(soundfile.SoundFile):  # type: ignore[misc]
    """A file that soundfile reads straight through.

    Otherwise it seeks after each read. That is slow in MP3 and Ogg, and loses the end of a FLAC of unknown length.
    """

    def seekable(self) -> bool:
        return False


def read_chunks(path: Path, rate: int) -> Iterator[Samples]:
    """Yields the file as mono at `rate`, about a second at a time.

    Of a damaged file it yields what there is, with a notice.
    """
    try:
        with _seekable(path) as source, _InOrder(_for_libsndfile(source)) as file:
            yield from _decode(file, source, path, rate)
    except OSError as error:
        raise TalkError(f"cannot read {path}: {error.strerror}", "Check the path and its permissions.") from None
    except (soundfile.LibsndfileError, TypeError) as error:  # TypeError: a .raw file, which has no header
        cause = getattr(error, "error_string", "it has no header")
        if getattr(error, "code", 0) == NO_SUCH_FILE:
            cause = "no audio was found in it"
        raise TalkError(
            f"cannot read {path} as audio: {cause}", f"Give a whole WAV, FLAC, MP3, Ogg or Opus file. {CONVERT}"
        ) from None


def _decode(file: soundfile.SoundFile, source: Path, path: Path, rate: int) -> Iterator[Samples]:
    """Yields the open file's sound. `source` is where it lies, and `path` what the user called it."""
    if file.samplerate not in PLAUSIBLE_RATES:
        raise TalkError(f"{path} claims {file.samplerate:,} samples a second", CONVERT)
    resample = Resampler(file.samplerate, rate)
    downmix = Downmix(file.channels)
    chunk_samples = min(file.samplerate, MOST_CHUNK_SAMPLES // file.channels)
    read_samples = 0
    try:
        while True:
            chunk = file.read(chunk_samples, "float32", always_2d=True)
            if not len(chunk):
                break
            read_samples += len(chunk)
            yield resample(downmix(chunk))
        fault = _fault(source, file, read_samples)
    except soundfile.LibsndfileError:
        fault = "is damaged or cut short"
    if fault and not read_samples:
        raise TalkError(f"{path} {fault}, and none of it can be read", CONVERT)
    if fault:
        notice(f"{path} {fault}: only its first {read_samples / file.samplerate:.1f} s can be read. {CONVERT}")
    yield resample(silence(), last=True)


@contextmanager
def _seekable(path: Path) -> Iterator[Path]:
    """Gives the path itself or, for a pipe, that of a temporary copy.

    libsndfile cannot read MP3 or FLAC from a pipe. It also calls every failure to open a file a "System error", so
    the file is opened here first.
    """
    with path.open("rb") as file:
        if not file.peek(1):
            raise TalkError(f"{path} is empty", "Check whatever made it.")
        if file.seekable():
            yield path
            return
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "piped")
            with copy.open("wb") as out:
                while chunk := file.read(PIPE_CHUNK_BYTES):
                    out.write(chunk)
                    if out.tell() > MOST_PIPED_BYTES:
                        most_gb = MOST_PIPED_BYTES // 10**9
                        raise TalkError(f"{path} gave over {most_gb} GB", "Save it, and name the file.")
            yield copy


def _fault(path: Path, file: soundfile.SoundFile, read_samples: int) -> str:
    """Says why the samples that were read are not all of the recording, or nothing if they are.

    libsndfile ends early without an error, and at most logs why.
    """
    if _is_cut_short(file, read_samples):
        return "seems to be cut short"
    if _has_unread_end(path, read_samples):
        return "holds more than its header says, as a joined or unfinished recording does"
    return ""


def _is_cut_short(file: soundfile.SoundFile, read_samples: int) -> bool:
    log = file.extra_info
    if sizes := re.search(r"(?:data|SSND|Riff size) : (\d+) \(should be (\d+)", log):
        stated_bytes, actual_bytes = map(int, sizes.groups())
        if actual_bytes + MOST_MISSING_BYTES < stated_bytes < UNKNOWN_SIZE_BYTES:
            return True
    if "Junk after the last page" in log:
        return True
    least_samples: float = LEAST_READABLE_SHARE * file.frames
    return read_samples < least_samples < UNKNOWN_LENGTH_SAMPLES


def _has_unread_end(path: Path, read_samples: int) -> bool:
    """Says whether much of the file lies beyond the last sample that was read."""
    size_bytes = path.stat().st_size
    with path.open("rb") as raw, suppress(soundfile.LibsndfileError), soundfile.SoundFile(raw) as file:
        file.seek(max(read_samples - 1, 0))
        file.read(1)
        trailing_bytes = size_bytes - raw.tell()
        return trailing_bytes > max(MOST_TRAILING_SHARE * size_bytes, MOST_TRAILING_BYTES)
    return False


def read_audio(path: Path, rate: int) -> Samples:
    """Returns the whole file as mono at `rate`."""
    return np.concatenate(list(read_chunks(path, rate)))


def check_output(path: Path) -> None:
    """Raises unless the path has an audio format's ending, and writing there would replace nothing but audio.

    An agent may run `speak -o` outside its sandbox, so that must not be a way to destroy other files.
    """
    if path.suffix.lower() not in FORMATS:
        raise TalkError(f"cannot tell an audio format from the name {path}", "End it in .wav, .flac or .opus.")
    if path.exists() and not _is_empty_or_audio(path):
        raise TalkError(f"{path} is there already, and is not audio", "Choose another name.")


def _is_empty_or_audio(path: Path) -> bool:
    return path.is_file() and (path.stat().st_size == 0 or _sample_count(path) >= 0)


def _sample_count(path: Path) -> int:
    """Returns the file's length in samples, or -1 if it is not audio."""
    try:
        return int(soundfile.info(_for_libsndfile(path)).frames)
    except soundfile.LibsndfileError:
        return -1


def _for_libsndfile(path: Path) -> Path | bytes:
    """Returns the path in a form that soundfile can open, even if the name is not valid Unicode."""
    return path if sys.platform == "win32" else os.fsencode(path)


@contextmanager
def audio_writer(path: Path, rate: int, bitrate: int = 0, private: bool = False) -> Iterator[Callable[[Samples], None]]:
    """Gives a function that appends samples. The file appears whole at the end, or not at all."""
    check_output(path)
    container, codec = FORMATS[path.suffix.lower()]
    file_rate = OPUS_RATE if codec == "OPUS" else rate
    options = {"format": container, "compression_level": _compression_level(bitrate)}
    resample = Resampler(rate, file_rate)
    try:
        with replacing(path, PRIVATE if private else 0o666) as partial:
            with soundfile.SoundFile(_for_libsndfile(partial), "w", file_rate, 1, codec, **options) as file:
                yield lambda samples: file.write(resample(samples))
                file.write(resample(silence(), last=True))
                written = file.frames
            # The Ogg writer hides a failed write. One Opus frame, of 20 ms, may be missing in any case.
            if written and _sample_count(partial) < written - file_rate // 50:
                raise OSError(errno.ENOSPC, "the disk is full")
    except (OSError, soundfile.LibsndfileError) as error:
        cause = getattr(error, "strerror", "the disk is full or failing")  # libsndfile says only "System error"
        raise TalkError(f"cannot write {path}: {cause}", "Choose a folder that exists and has room.") from None


def _compression_level(bitrate: int) -> float | None:
    """Returns libsndfile's setting for the bitrate. A bitrate of 0 leaves the choice to it."""
    if not bitrate:
        return None
    return 1 - (bitrate - LOWEST_OPUS_BITRATE) / (HIGHEST_OPUS_BITRATE - LOWEST_OPUS_BITRATE)
