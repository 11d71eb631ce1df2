"""Turns a network's logits into log probabilities, and places those in a transcript."""

from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from talk.audio.samples import Samples


def log_softmax(logits: Samples) -> Samples:
    """Turns logits into log probabilities, in place."""
    logits -= logits.max(axis=-1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=-1, keepdims=True))
    return logits


def scores_by_character(tokens: list[int], scores: Sequence[float], text_of: Callable[[list[int]], str]) -> list[float]:
    """Puts each token's log probability at the place in the stripped text where that token starts."""
    text = text_of(tokens).strip()
    placed = [0.0] * (len(text) + 1)
    for index, score in enumerate(scores):
        start = len(text_of(tokens[:index]).lstrip())
        if text.startswith(" ", start):
            start += 1
        placed[min(start, len(text))] += score
    return placed


def moved_scores(scores: Sequence[float], text: str, edited: str) -> list[float]:
    """Moves a text's `scores_by_character` to where the same characters stand in an edited form of it."""
    moved = [0.0] * (len(edited) + 1)
    for edit in Levenshtein.opcodes(text, edited):
        for offset, score in enumerate(scores[edit.src_start : edit.src_end]):
            moved[min(edit.dest_start + offset, edit.dest_end)] += score
    return moved
