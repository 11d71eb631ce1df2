"""Makes a sample of speech in one piece, for talk's own checks and simulations."""

import numpy as np

from talk.audio.samples import Samples, resampled
from talk.tts.synthesizer import Synthesizer


def spoken(synthesizer: Synthesizer, text: str, rate: int) -> Samples:
    """Synthesizes the whole text at that sample rate."""
    samples = np.concatenate([chunk.samples for chunk in synthesizer.synthesize(text)])
    return resampled(samples, synthesizer.rate, rate)
