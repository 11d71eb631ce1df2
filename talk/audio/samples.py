"""Mono float samples, and the few things that everything does to them."""

import math

import numpy as np
import numpy.typing as npt
import soxr

Samples = npt.NDArray[np.float32]

RATE = 16_000  # of everything that listens: canceller, detector, recognizer
FRAME = 512  # the samples in each of the detector's steps
FRAME_S = FRAME / RATE


def silence(count: int = 0) -> Samples:
    return np.zeros(count, np.float32)


def rms(samples: Samples) -> float:
    return math.sqrt(np.vdot(samples, samples) / samples.size) if len(samples) else 0.0


def levels(samples: Samples) -> Samples:
    """Returns the RMS of each frame."""
    return np.asarray(np.sqrt(np.square(samples).reshape(-1, FRAME).mean(axis=1)))


def waveform(spectrum: npt.NDArray[np.complexfloating]) -> Samples:
    """Returns the samples that have this spectrum: the inverse of `rfft`."""
    return np.asarray(np.fft.irfft(spectrum), np.float32)


def faded(samples: Samples, rise: int = 0, fall: int = 0) -> Samples:
    """Returns a copy that fades in over its first `rise` samples, and out over its last `fall`."""
    samples = samples.copy()
    rise = min(rise, len(samples))
    fall = min(fall, len(samples))
    samples[:rise] *= np.linspace(0, 1, rise, dtype=np.float32)
    samples[len(samples) - fall :] *= np.linspace(0, 1, fall, dtype=np.float32)[::-1]
    return samples


def resampled(samples: Samples, rate: int, to: int) -> Samples:
    """Converts a whole sound from one sample rate to another."""
    return np.asarray(soxr.resample(samples, rate, to), np.float32)


class Resampler:
    """Converts a stream from one sample rate to another, a chunk at a time."""

    def __init__(self, rate: int, to: int, quality: str = "HQ") -> None:
        self._stream = soxr.ResampleStream(rate, to, 1, quality=quality) if rate != to else None

    def __call__(self, samples: Samples, last: bool = False) -> Samples:
        """Returns what can be converted so far. With `last`, it also returns what the filter was holding back."""
        return self._stream.resample_chunk(samples, last) if self._stream else samples


class Fifo:
    """A queue of samples, which takes them in chunks of any length and gives them back in chunks of another."""

    def __init__(self) -> None:
        self._held = silence()

    def __len__(self) -> int:
        return len(self._held)

    def put(self, *chunks: Samples) -> None:
        self._held = np.concatenate([self._held, *chunks])

    def take(self, count: int) -> Samples:
        """Removes and returns the oldest samples, padded with silence if there are too few."""
        taken = self._held[:count]
        self._held = self._held[count:]
        if len(taken) == count:
            return taken
        return np.concatenate([taken, silence(count - len(taken))])
