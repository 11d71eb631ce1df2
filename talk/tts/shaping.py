"""Speech as an engine gives it, made to start at once and to go at the speed asked for."""

from collections.abc import Iterable, Iterator

import numpy as np

from talk.audio.samples import Resampler, Samples, silence
from talk.tts.synthesizer import Speech
from talk.tts.tempo import hastened

ONSET_LEVEL = 0.01
ONSET_MARGIN_S = 0.015
LONGEST_LEAD_S = 1.0  # more than that is meant, or else the voice is very soft


def shaped(speeches: Iterable[Speech], rate: int, haste: float = 1.0, begun: bool = False) -> Iterator[Speech]:
    """`begun`: it carries on from speech that has sounded, so a pause at its start stays."""
    starts: list[float] = []  # of the words not yet passed on, in samples from the beginning

    def chunks() -> Iterator[Samples]:
        given = 0
        for speech in speeches:
            starts.extend((given + start_s * rate) / haste for start_s in speech.word_starts)
            given += len(speech.samples)
            yield speech.samples

    at = 0
    for samples in chunks() if haste == 1 else hastened(chunks(), haste, rate):
        end = at + len(samples)
        if not begun:
            loud = np.flatnonzero(np.abs(samples) > ONSET_LEVEL)
            onset = max(loud[0] - round(ONSET_MARGIN_S * rate), 0) if len(loud) else len(samples)
            samples = samples[min(onset, max(round(LONGEST_LEAD_S * rate) - at, 0)) :]
            begun = len(samples) > 0
        if begun:
            here = [max(start - end + len(samples), 0) / rate for start in starts if start < end]
            del starts[: len(here)]
            yield Speech(samples, tuple(here))
        at = end


def at_rate(speeches: Iterable[Speech], rate: int, to: int) -> Iterator[Speech]:
    resample = Resampler(rate, to)
    for speech in speeches:
        yield Speech(resample(speech.samples), speech.word_starts)
    if rate != to:
        yield Speech(resample(silence(), last=True))
