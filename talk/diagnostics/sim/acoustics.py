"""The way from a simulated speaker to a simulated microphone, with the faults of real devices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from talk.audio.files import read_audio
from talk.audio.samples import Samples, rms, silence

BLOCK_S = 0.01
SPEAKER_DRIVE = 1.5  # the higher, the more the speaker distorts
SPEAKER_CUTOFF_HZ = 6000
SPEECH_BAND_HZ = (200, 4000)
LONGEST_DELAY_MS = 1200
CLIPPING_SPEAKER_PEAK = 0.15  # of full scale; a reply peaks at about 0.5
CLIPPING_MIC_GAIN = 4
DIRECT_SOUND_MS = 3  # after the first peak; it passes through the device, and so does not move
SWAY_MS = 0.5  # of the reflections either way, which is 17 cm of air
SWAY_PERIOD_S = 5
SINC_REACH = 12  # samples on either side of a point between two


@dataclass(frozen=True)
class Faults:
    """What a real laptop has, and an ideal room lacks."""

    clipping: bool = False  # the speaker cuts off its peaks, and the microphone is turned up too far
    drift_ppm: float = 0.0  # by which the echo's delay grows
    moving: bool = False  # the device is carried to and fro
    response: Path | None = None  # an audio file with a measured impulse response, in place of the room's own


NO_FAULTS = Faults()


class Acoustics:
    """Turns each block that is played into the block of echo that the microphone gets meanwhile."""

    def __init__(self, rate: int, reflections: Sequence[tuple[int, float]], faults: Faults) -> None:
        """Each of the `reflections` is a time in milliseconds and a gain."""
        self._rate = rate
        self._faults = faults
        self._block_size = round(rate * BLOCK_S)
        response = _measured(faults.response, rate) if faults.response else _synthetic(reflections, rate)
        first_peak = int(np.abs(response).argmax())
        sways = faults.moving & (np.arange(len(response)) > first_peak + DIRECT_SOUND_MS * rate // 1000)
        self._still = _Path(response * ~sways, rate)
        self._swaying = _Path(response * sways, rate)
        self._elapsed_samples = 0

    def echo_of(self, played: Samples, delay_ms: float) -> Samples:
        """Takes the speaker's next block, and returns that of the echo."""
        distorted = np.tanh(SPEAKER_DRIVE * played) / SPEAKER_DRIVE
        if self._faults.clipping:
            distorted = distorted.clip(-CLIPPING_SPEAKER_PEAK, CLIPPING_SPEAKER_PEAK)
        times_s = (self._elapsed_samples + np.arange(self._block_size)) / self._rate
        self._elapsed_samples += self._block_size
        delays = round(delay_ms * self._rate / 1000) + self._faults.drift_ppm * 1e-6 * times_s * self._rate
        echo = self._still.carry(distorted, delays)
        if self._faults.moving:
            sway = SWAY_MS * self._rate / 1000 * np.sin(2 * np.pi * times_s / SWAY_PERIOD_S)
            echo += self._swaying.carry(distorted, delays + sway)
        return echo

    def captured(self, sound: NDArray[np.floating]) -> Samples:
        """Returns what the microphone makes of the sound that reaches it."""
        if self._faults.clipping:
            sound = np.clip(CLIPPING_MIC_GAIN * sound, -1, 1)
        return sound.astype(np.float32)


class _Path:
    """A partitioned convolution with an impulse response, and then a delay that may vary from sample to sample."""

    def __init__(self, response: Samples, rate: int) -> None:
        size = round(rate * BLOCK_S)
        partitions = np.pad(response, (0, -len(response) % size)).reshape(-1, size)
        self._partitions = np.fft.rfft(partitions, 2 * size)
        self._recent_spectra = np.zeros_like(self._partitions)  # the latest first
        self._previous_block = silence(size)
        self._history = silence(rate * LONGEST_DELAY_MS // 1000)

    def carry(self, block: Samples, delays: NDArray[np.float64]) -> Samples:
        """Takes the next block. `delays` has the delay in samples for each sample of the result."""
        size = len(block)
        spectrum = np.fft.rfft(np.concatenate([self._previous_block, block]))
        self._previous_block = block
        self._recent_spectra = np.vstack([spectrum, self._recent_spectra[:-1]])
        convolved = np.fft.irfft((self._recent_spectra * self._partitions).sum(axis=0))[size:]
        self._history = np.concatenate([self._history[size:], convolved], dtype=np.float32)
        return _read_at(self._history, len(self._history) - size + np.arange(size) - delays)


def _read_at(samples: Samples, positions: NDArray[np.float64]) -> Samples:
    """Returns the sound at those positions, by Lanczos interpolation where they lie between samples."""
    whole = np.floor(positions).astype(int)
    if np.array_equal(whole, positions):
        return np.asarray(samples.take(whole, mode="clip"))
    neighbours = whole[:, None] + np.arange(1 - SINC_REACH, 1 + SINC_REACH)
    distances = (positions[:, None] - neighbours).astype(np.float32)
    weights = np.sinc(distances) * np.sinc(distances / SINC_REACH)
    return np.asarray((samples.take(neighbours, mode="clip") * weights).sum(axis=1), np.float32)


def _synthetic(reflections: Sequence[tuple[int, float]], rate: int) -> Samples:
    """Returns the response of a few walls, and of a small speaker that has no treble."""
    response = silence(math.ceil(max(ms for ms, _ in reflections) * rate / 1000) + 1)
    for ms, gain in reflections:
        response[round(ms * rate / 1000)] = gain
    window = np.hanning(rate // SPEAKER_CUTOFF_HZ + 3)[1:-1]  # without the zero at each end
    return np.asarray(np.convolve(response, window / window.sum()), np.float32)


def _measured(path: Path, rate: int) -> Samples:
    """Returns the file's response, scaled so that speech passes at its own level."""
    response = read_audio(path, rate)
    spectrum = np.fft.rfft(response, rate * math.ceil(len(response) / rate))
    lowest, highest = (round(hertz * len(spectrum) / (rate / 2)) for hertz in SPEECH_BAND_HZ)
    return response / rms(np.abs(spectrum[lowest:highest]))
