"""Shapes an engine's speech: it starts at once, has the speed and sample rate asked for, and joins smoothly."""

from collections.abc import Iterable, Iterator

import numpy as np

from talk.audio.samples import Resampler, Samples, faded, silence
from talk.audio.tempo import sped_up
from talk.tts.synthesizer import Speech

ONSET_LEVEL = 0.01
ONSET_MARGIN_S = 0.015
LONGEST_TRIM_S = 1.0  # a longer silence at the start is meant, or else the voice is very soft


def shaped(speeches: Iterable[Speech], rate: int, speedup: float = 1.0, begun: bool = False) -> Iterator[Speech]:
    """Yields the speech sped up and without its leading silence, and moves the words' starts to match.

    With `begun`, it carries on from speech that has sounded, so a pause at its start stays.
    """
    pending_starts: list[float] = []  # of the words not yet passed on, in samples of the sped-up audio

    def audio_chunks() -> Iterator[Samples]:
        samples_read = 0
        for speech in speeches:
            pending_starts.extend((samples_read + start_s * rate) / speedup for start_s in speech.word_starts)
            samples_read += len(speech.samples)
            yield speech.samples

    chunks = audio_chunks()
    if speedup != 1:
        chunks = sped_up(chunks, speedup, rate)
    position = 0  # in samples, counting those that are trimmed
    for samples in chunks:
        end = position + len(samples)
        if not begun:
            samples = _without_leading_silence(samples, rate, already_trimmed=position)
            begun = len(samples) > 0
        if begun:
            word_starts = [max(start - end + len(samples), 0) / rate for start in pending_starts if start < end]
            del pending_starts[: len(word_starts)]
            yield Speech(samples, tuple(word_starts))
        position = end


def _without_leading_silence(samples: Samples, rate: int, already_trimmed: int) -> Samples:
    """Cuts the samples to just before the first loud one, as far as `LONGEST_TRIM_S` still allows."""
    loud = np.flatnonzero(np.abs(samples) > ONSET_LEVEL)
    onset = max(loud[0] - round(ONSET_MARGIN_S * rate), 0) if len(loud) else len(samples)
    most_samples = max(round(LONGEST_TRIM_S * rate) - already_trimmed, 0)
    return samples[min(onset, most_samples) :]


def at_rate(speeches: Iterable[Speech], rate: int, new_rate: int) -> Iterator[Speech]:
    """Yields the speech resampled from `rate` to `new_rate`."""
    resample = Resampler(rate, new_rate)
    for speech in speeches:
        yield Speech(resample(speech.samples), speech.word_starts)
    if rate != new_rate:
        yield Speech(resample(silence(), last=True))


def crossfaded(earlier: Samples, samples: Samples) -> Samples:
    """Returns the samples, fading in over `earlier`, which is another rendering of their start."""
    samples = faded(samples, rise=len(earlier))
    samples[: len(earlier)] += faded(earlier, fall=len(earlier))
    return samples
