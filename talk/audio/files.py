"""Audio files, read and written a piece at a time so that their length does not matter."""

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
RATES = range(4000, 768_001)
BLOCK = 2**20  # samples, of all channels together
STREAMED_SIZE = 0x7F00_0000  # from here up, a header's size stands for "unknown"
UNKNOWN_FRAMES = 2**62
MOST_PIPED = 4_000_000_000  # bytes
NO_SUCH_FILE = 7  # which libsndfile also says of a file that is called .mp3 and is not
CONVERT = "`ffmpeg -i FILE out.wav` converts or mends most files."


class _InOrder(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read. That is slow in MP3 and Ogg, and loses the end of a FLAC of unknown length."""

    def seekable(self) -> bool:
        return False


def read_blocks(path: Path, rate: int) -> Iterator[Samples]:
    """The file as mono at `rate`, about a second at a time. Of a damaged one, what there is, with a notice."""
    try:
        with _seekable(path) as source, _InOrder(_for_libsndfile(source)) as file:
            if file.samplerate not in RATES:
                raise TalkError(f"{path} claims {file.samplerate:,} samples a second", CONVERT)
            resample, mix, frames = Resampler(file.samplerate, rate), Downmix(file.channels), 0
            try:
                while len(piece := file.read(min(file.samplerate, BLOCK // file.channels), "float32", always_2d=True)):
                    frames += len(piece)
                    yield resample(mix(piece))
                fault = _fault(source, file, frames)
            except soundfile.LibsndfileError:
                fault = "is damaged or cut short"
            if fault and not frames:
                raise TalkError(f"{path} {fault}, and none of it can be read", CONVERT)
            if fault:
                notice(f"{path} {fault}: only its first {frames / file.samplerate:.1f} s can be read. {CONVERT}")
            yield resample(silence(), last=True)
    except OSError as error:
        raise TalkError(f"cannot read {path}: {error.strerror}", "Check the path and its permissions.") from None
    except (soundfile.LibsndfileError, TypeError) as error:  # TypeError: a .raw file, which has no header
        cause = getattr(error, "error_string", "it has no header")
        if getattr(error, "code", 0) == NO_SUCH_FILE:
            cause = "no audio was found in it"
        raise TalkError(
            f"cannot read {path} as audio: {cause}", f"Give a whole WAV, FLAC, MP3, Ogg or Opus file. {CONVERT}"
        ) from None


@contextmanager
def _seekable(path: Path) -> Iterator[Path]:
    """libsndfile cannot read MP3 or FLAC from a pipe, and calls every failure to open a file a "System error"."""
    with path.open("rb") as file:
        if not file.peek(1):
            raise TalkError(f"{path} is empty", "Check whatever made it.")
        if file.seekable():
            yield path
            return
        with tempfile.TemporaryDirectory() as folder:
            with (copy := Path(folder, "piped")).open("wb") as out:
                while block := file.read(BLOCK):
                    if out.write(block) and out.tell() > MOST_PIPED:
                        raise TalkError(f"{path} gave over {MOST_PIPED // 10**9} GB", "Save it, and name the file.")
            yield copy


def _fault(path: Path, file: soundfile.SoundFile, frames: int) -> str:
    """Why the `frames` are not all of the recording. libsndfile ends early without an error, and at most logs why."""
    sizes = re.search(r"(?:data|SSND|Riff size) : (\d+) \(should be (\d+)", file.extra_info)
    lacks_bytes = sizes and int(sizes[2]) + 1000 < int(sizes[1]) < STREAMED_SIZE
    if lacks_bytes or "Junk after the last page" in file.extra_info or frames < 0.9 * file.frames < UNKNOWN_FRAMES:
        return "seems to be cut short"
    size = path.stat().st_size
    with path.open("rb") as raw, suppress(soundfile.LibsndfileError), soundfile.SoundFile(raw) as again:
        again.seek(max(frames - 1, 0))
        again.read(1)
        if size - raw.tell() > max(size / 10, 4096):
            return "holds more than its header says, as a joined or unfinished recording does"
    return ""


def read_audio(path: Path, rate: int) -> Samples:
    return np.concatenate(list(read_blocks(path, rate)))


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
    try:
        with replacing(path, PRIVATE if private else 0o666) as partial:
            with soundfile.SoundFile(_for_libsndfile(partial), "w", file_rate, 1, codec, **options) as file:
                yield lambda samples: file.write(resample(samples))
                file.write(resample(silence(), last=True))
                written = file.frames
            if written and _frames_in(partial) < written - file_rate // 50:  # its Ogg writer hides a failed write
                raise OSError(errno.ENOSPC, "the disk is full")
    except (OSError, soundfile.LibsndfileError) as error:
        cause = getattr(error, "strerror", "the disk is full or failing")  # libsndfile says only "System error"
        raise TalkError(f"cannot write {path}: {cause}", "Choose a folder that exists and has room.") from None
