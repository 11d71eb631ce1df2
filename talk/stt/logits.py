"""Turns a network's logits into log probabilities."""

import numpy as np

from talk.audio.samples import Samples


def log_softmax(logits: Samples) -> Samples:
    """Turns logits into log probabilities, in place."""
    logits -= logits.max(axis=-1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=-1, keepdims=True))
    return logits
