"""Reads and writes audio files a chunk at a time, so that their length does not matter."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from talk.audio.samples import Resampler, Samples, silence
from talk.errors import TalkError
from talk.fs import PRIVATE, replacing

FORMATS = {".wav": ("WAV", "PCM_16"), ".flac": ("FLAC", "PCM_16"), ".opus": ("OGG", "OPUS"), ".ogg": ("OGG", "OPUS")}
OPUS_RATE = 48_000
# libsndfile maps its compression levels 0 to 1 onto these bitrates.
HIGHEST_OPUS_BITRATE = 256_000
LOWEST_OPUS_BITRATE = 6000


def read_chunks(path: Path, rate: int) -> Iterator[Samples]:
    """Yields the file as mono at `rate`, about a second at a time. The path `-` is the standard input.

    Of a damaged file it yields what there is, with a notice.
    """
    from talk.audio.reading import mono_chunks  # which loads FFmpeg's libraries

    return mono_chunks(path, rate)


def read_audio(path: Path, rate: int) -> Samples:
    """Returns the whole file as mono at `rate`."""
    return np.concatenate([silence(), *read_chunks(path, rate)])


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
