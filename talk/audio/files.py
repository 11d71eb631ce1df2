"""Audio files, read and written a piece at a time so that their length does not matter."""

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

FORMATS = {".wav": ("WAV", "PCM_16"), ".flac": ("FLAC", "PCM_16"), ".opus": ("OGG", "OPUS"), ".ogg": ("OGG", "OPUS")}
OPUS_RATE = 48_000


def read_pieces(path: Path, rate: int) -> Iterator[Samples]:
    """The file as mono at `rate`, about a second at a time."""
    try:
        if not path.is_fifo():
            path.open("rb").close()  # libsndfile would call every failure to do so a "System error"
        with soundfile.SoundFile(_for_libsndfile(path)) as file:
            resample = Resampler(file.samplerate, rate)
            while len(piece := file.read(file.samplerate, "float32", always_2d=True)):
                yield resample(np.nan_to_num(piece.mean(axis=1), posinf=0, neginf=0))
            yield resample(silence(), last=True)
    except OSError as error:
        raise TalkError(f"cannot read {path}: {error.strerror}", "Check the path and its permissions.") from None
    except (soundfile.LibsndfileError, TypeError) as error:  # TypeError: a .raw file, which has no header
        cause = getattr(error, "error_string", "it has no header")
        raise TalkError(
            f"cannot read {path} as audio: {cause}", "Give a whole WAV, FLAC, MP3, Ogg or Opus file."
        ) from None


def read_audio(path: Path, rate: int) -> Samples:
    return np.concatenate(list(read_pieces(path, rate)))


def check_output(path: Path) -> None:
    """An agent may run `speak -o` outside its sandbox, so it must not be a way to destroy other files."""
    if path.suffix.lower() not in FORMATS:
        raise TalkError(f"cannot tell an audio format from the name {path}", "End it in .wav, .flac or .opus.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or _frames_in(path) >= 0)):
        raise TalkError(f"{path} is there already, and is not audio", "Choose another name.")


def _frames_in(path: Path) -> int:
    """Negative if it is not audio."""
    try:
        return int(soundfile.info(_for_libsndfile(path)).frames)
    except soundfile.LibsndfileError:
        return -1


def _for_libsndfile(path: Path) -> Path | bytes:
    return path if sys.platform == "win32" else os.fsencode(path)


@contextmanager
def audio_writer(path: Path, rate: int, bitrate: int = 0, private: bool = False) -> Iterator[Callable[[Samples], None]]:
    """Gives a function that appends samples. The file appears whole at the end, or not at all."""
    check_output(path)
    container, codec = FORMATS[path.suffix.lower()]
    file_rate = OPUS_RATE if codec == "OPUS" else rate
    # libsndfile maps the levels 0 to 1 onto 256 to 6 kbit/s.
    options = {"format": container, "compression_level": 1 - (bitrate - 6000) / 250_000 if bitrate else None}
    resample = Resampler(rate, file_rate)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        partial.touch(0o600 if private else 0o666, exist_ok=False)
        try:
            with soundfile.SoundFile(_for_libsndfile(partial), "w", file_rate, 1, codec, **options) as file:
                yield lambda samples: file.write(resample(samples))
                file.write(resample(silence(), last=True))
                written = file.frames
            if written and _frames_in(partial) < written - file_rate // 50:  # its Ogg writer hides a failed write
                raise OSError(errno.ENOSPC, "the disk is full")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except (OSError, soundfile.LibsndfileError) as error:
        cause = getattr(error, "strerror", error)
        raise TalkError(f"cannot write {path}: {cause}", "Choose a folder that exists and has room.") from None
