"""Works the figures out of a recorded test."""

import math
from itertools import combinations
from statistics import median
from typing import NamedTuple

import numpy as np

from talk.audio.samples import FRAME, FRAME_S, RATE, Samples, levels, rms
from talk.diagnostics.room_test.recording import LEAST_VOICE_S, Recording, Take

CLIPPED_LEVEL = 0.98
SILENCE_DB = -120.0  # stands for exact zeros
DELAYS_S = (-0.1, 1.0)  # that are searched
ECHO_PROMINENCE = 12  # of the correlation's peak over its RMS
SPEECH_BAND_HZ = (200, 4000)
OVERSAMPLING = 8  # of the correlation, as a drift is a sample or two a second
DRIFT_WINDOW_S = 1.0
DRIFT_SEARCH_S = 0.004  # on either side of the delay
FEWEST_DRIFT_WINDOWS = 4
LEARNING_S = 1.5  # of the passage, in which the canceller does not yet know the room


class Measurements(NamedTuple):
    """Its fields are the keys in the JSON. Levels are RMS in dB of full scale, and None is "could not be measured"."""

    microphone_start_ms: int | None
    noise_db: float
    voice_db: float | None
    voice_clipped_share: float
    echo_db: float | None
    echo_clipped_share: float
    delay_ms: int | None
    echo_removed_db: float | None
    false_voice_ms: int  # of the passage, which passed for the user
    drift_ppm: int | None
    dropouts: int
    device_changes: int


def measure(recording: Recording) -> Measurements:
    passage = recording.passage
    mic = passage.mic
    played = passage.played
    delay_s = _delay_s(played, mic, *DELAYS_S)
    has_echo = delay_s is not None
    return Measurements(
        microphone_start_ms=None if recording.start_s is None else round(1000 * recording.start_s),
        noise_db=_decibels(_median_level(recording.quiet.mic)),
        voice_db=_voice_db(recording.answer),
        voice_clipped_share=_clipped_share(recording.answer),
        echo_db=_decibels(rms(mic)) if has_echo else None,
        echo_clipped_share=_clipped_share(passage),
        delay_ms=None if delay_s is None else round(1000 * delay_s),
        echo_removed_db=_echo_removed_db(passage) if has_echo else None,
        false_voice_ms=round(1000 * passage.voice_s),
        drift_ppm=None if delay_s is None else _drift_ppm(played, mic, delay_s),
        dropouts=recording.dropouts,
        device_changes=recording.device_changes,
    )


def _decibels(level: float) -> float:
    return round(max(20 * math.log10(level), SILENCE_DB), 1) if level else SILENCE_DB


def _median_level(samples: Samples) -> float:
    whole_frames = samples[: len(samples) // FRAME * FRAME]
    return float(np.median(levels(whole_frames))) if len(whole_frames) else 0.0


def _voice_db(answer: Take) -> float | None:
    if answer.voice_s < LEAST_VOICE_S:
        return None
    return _decibels(rms(np.concatenate([frame.audio for frame in answer.frames if frame.voiced])))


def _clipped_share(take: Take) -> float:
    clipped = sum(int(np.count_nonzero(np.abs(block.mic) >= CLIPPED_LEVEL)) for block in take.blocks)
    samples = sum(len(block.mic) for block in take.blocks)
    return round(clipped / max(samples, 1), 5)


def _echo_removed_db(passage: Take) -> float:
    learnt = round(LEARNING_S / FRAME_S) * FRAME
    return round(_decibels(rms(passage.mic[learnt:])) - _decibels(rms(passage.cleaned[learnt:])), 1)


def _delay_s(played: Samples, heard: Samples, least_s: float, most_s: float) -> float | None:
    """Returns when the strongest echo arrives, if one stands out, by cross-correlation with the phase transform."""
    size = len(played) + len(heard)
    if size < 2 * RATE * DELAYS_S[1]:
        return None
    cross = np.fft.rfft(heard, size) * np.fft.rfft(played, size).conj()
    pitches = np.fft.rfftfreq(size, 1 / RATE)
    in_band = (pitches >= SPEECH_BAND_HZ[0]) & (pitches <= SPEECH_BAND_HZ[1])
    correlation = np.abs(np.fft.irfft(in_band * np.exp(1j * np.angle(cross)), OVERSAMPLING * size))
    fine_rate = OVERSAMPLING * RATE
    lags = np.arange(round(least_s * fine_rate), round(most_s * fine_rate))  # a negative one counts from the end
    best = int(lags[correlation[lags].argmax()])
    stands_out = cross.any() and correlation[best] > ECHO_PROMINENCE * math.sqrt(np.mean(correlation**2))
    return best / fine_rate if stands_out else None


def _drift_ppm(played: Samples, heard: Samples, delay_s: float) -> int | None:
    """Returns how fast the delay grows. The median is taken, as a dropout or a realignment is a jump and no drift."""
    window = round(DRIFT_WINDOW_S * RATE)
    heard = np.roll(heard, -round(delay_s * RATE))
    delays = []
    for start in range(0, min(len(played), len(heard)) - window, window // 2):
        part = slice(start, start + window)
        found_s = _delay_s(played[part], heard[part], -DRIFT_SEARCH_S, DRIFT_SEARCH_S)
        if found_s is not None:
            delays.append((start / RATE, found_s))
    if len(delays) < FEWEST_DRIFT_WINDOWS:
        return None
    slopes = [(second[1] - first[1]) / (second[0] - first[0]) for first, second in combinations(delays, 2)]
    return round(1e6 * median(slopes))
