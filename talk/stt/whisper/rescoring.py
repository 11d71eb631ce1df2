"""Asks Whisper's decoder how likely some given texts are as the transcript of a segment."""

import math
from collections.abc import Sequence

from talk.stt.logits import log_softmax
from talk.stt.whisper.model import Feed, Run, WhisperModel, with_cache


def score_readings(
    model: WhisperModel, feed: Feed, run: Run, hint: str, readings: Sequence[str], are_whole: bool
) -> list[float]:
    """Returns the log probability of each reading, from where they differ, with the `hint` as the text before it.

    Unless they `are_whole`, the speech goes on after them. If any is too long for the decoder, the first one wins.
    """
    prompt = [model.hint_token, *model.tokenize(hint), *run.prompt]
    ending = [model.end_token] if are_whole else []
    sequences = [[*prompt, *model.tokenize(reading), *ending] for reading in readings]
    if max(map(len, sequences)) > model.most_tokens:
        return [0.0] + [-math.inf] * (len(sequences) - 1)

    first_scored = _first_difference(sequences)
    shared = first_scored - 1  # the token after these is fed each time, as its logits score the next
    totals = []
    cached = 0
    for tokens in sequences:  # only the first pays for the start that they share
        output = model.run_decoder(feed, [tokens[cached:-1]], cached, run)
        scores = log_softmax(output.logits[0, shared - cached :])
        scored_tokens = tokens[first_scored:]
        totals.append(float(scores[range(len(scored_tokens)), scored_tokens].sum()))
        feed = with_cache(feed, output.cache, shared)
        cached = shared
    return totals


def _first_difference(sequences: list[list[int]]) -> int:
    """Returns the first index at which the sequences differ, or else the last index that they all have."""
    for index, column in enumerate(zip(*sequences, strict=False)):
        if len(set(column)) > 1:
            return index
    return min(map(len, sequences)) - 1
