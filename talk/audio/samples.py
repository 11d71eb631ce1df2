"""Mono float samples, and the few things that everything does to them."""

import math

import numpy as np
import numpy.typing as npt
import soxr

Samples = npt.NDArray[np.float32]

RATE = 16_000  # of everything that listens: canceller, detector, recognizer
FRAME = 512  # the detector's step
FRAME_S = FRAME / RATE


def silence(count: int = 0) -> Samples:
    return np.zeros(count, np.float32)


def rms(samples: Samples) -> float:
    return math.sqrt(np.vdot(samples, samples) / samples.size) if len(samples) else 0.0


def levels(samples: Samples) -> Samples:
    """The RMS of each frame."""
    return np.asarray(np.sqrt(np.square(samples).reshape(-1, FRAME).mean(axis=1)))


def waveform(spectrum: npt.NDArray[np.complexfloating]) -> Samples:
    return np.asarray(np.fft.irfft(spectrum), np.float32)


def faded(samples: Samples, rise: int = 0, fall: int = 0) -> Samples:
    """A copy that rises from nothing over its first `rise` samples and falls to nothing over its last `fall`."""
    samples = samples.copy()
    rise, fall = min(rise, len(samples)), min(fall, len(samples))
    samples[:rise] *= np.linspace(0, 1, rise, dtype=np.float32)
    samples[len(samples) - fall :] *= np.linspace(0, 1, fall, dtype=np.float32)[::-1]
    return samples


def resampled(samples: Samples, rate: int, to: int) -> Samples:
    return np.asarray(soxr.resample(samples, rate, to), np.float32)


class Resampler:
    """Converts a stream piece by piece."""

    def __init__(self, rate: int, to: int, quality: str = "HQ") -> None:
        self._stream = soxr.ResampleStream(rate, to, 1, quality=quality) if rate != to else None

    def __call__(self, samples: Samples, last: bool = False) -> Samples:
        return self._stream.resample_chunk(samples, last) if self._stream else samples


class Fifo:
    """Takes pieces of any length and gives them back in pieces of another."""

    def __init__(self) -> None:
        self._held = silence()

    def __len__(self) -> int:
        return len(self._held)

    def put(self, *pieces: Samples) -> None:
        self._held = np.concatenate([self._held, *pieces])

    def take(self, count: int) -> Samples:
        """The oldest samples, made up with silence where there are too few."""
        taken, self._held = self._held[:count], self._held[count:]
        return taken if len(taken) == count else np.concatenate([taken, silence(count - len(taken))])
