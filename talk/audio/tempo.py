"""Changes the speed of a stream of speech at the same pitch, by leaving out or repeating whole periods (WSOLA)."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from talk.audio.samples import Samples, silence

HOP_S = 0.01
SEARCH_S = 0.008  # to either side: together, more than a period of the lowest voice


def sped_up(chunks: Iterable[Samples], factor: float, rate: int) -> Iterator[Samples]:
    """Yields the audio `factor` times as fast: one chunk for each that is given, and a last one for the rest."""
    hop_samples = round(HOP_S * rate)
    search_samples = round(SEARCH_S * rate)
    window_samples = 2 * hop_samples
    fade_in = np.linspace(0, 1, hop_samples, dtype=np.float32)
    audio = silence(search_samples)  # so that the first search stays within the audio
    final_padding = silence(window_samples + 2 * search_samples)
    # Two places in the audio: where the next hop should come from for the speed, and where the last hop ended.
    target = float(search_samples)
    continuation = search_samples
    for chunk in chain(chunks, [final_padding]):
        audio = np.concatenate([audio, chunk])
        hops = [silence()]
        while max(round(target) + search_samples, continuation) + window_samples <= len(audio):
            # Near the target, take the window that is most like what would have followed.
            expected = audio[continuation : continuation + window_samples]
            earliest = round(target) - search_samples
            candidates = audio[earliest : earliest + 2 * search_samples + window_samples]
            start = earliest + int(np.correlate(candidates, expected).argmax())
            hops.append(expected[:hop_samples] * (1 - fade_in) + audio[start : start + hop_samples] * fade_in)
            target += hop_samples * factor
            continuation = start + hop_samples
        yield np.concatenate(hops)
        used = max(min(round(target) - search_samples, continuation), 0)
        audio = audio[used:]
        target -= used
        continuation -= used
