"""Speeds up a stream of speech at the same pitch, by leaving out whole periods of it (WSOLA)."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from talk.audio.samples import Samples, silence

HOP_S = 0.01
REACH_S = 0.008  # to either side: together, more than a period of the lowest voice


def hastened(chunks: Iterable[Samples], factor: float, rate: int) -> Iterator[Samples]:
    hop, reach = round(HOP_S * rate), round(REACH_S * rate)
    fade = np.linspace(0, 1, hop, dtype=np.float32)
    audio, due, follows = silence(reach), float(reach), reach
    for chunk in chain(chunks, [silence(2 * (hop + reach))]):
        audio, ready = np.concatenate([audio, chunk]), [silence()]
        while round(due) + reach + 2 * hop <= len(audio) and follows + 2 * hop <= len(audio):
            # Near the place that is due, take the one most like what would have followed.
            earliest, expected = round(due) - reach, audio[follows : follows + 2 * hop]
            start = earliest + int(np.correlate(audio[earliest : earliest + 2 * (reach + hop)], expected).argmax())
            ready.append(expected[:hop] * (1 - fade) + audio[start : start + hop] * fade)
            due, follows = due + hop * factor, start + hop
        yield np.concatenate(ready)
