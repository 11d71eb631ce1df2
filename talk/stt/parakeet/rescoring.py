"""Asks Parakeet how likely some given texts are as the transcript of a segment."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from talk.audio.samples import Samples
from talk.stt.parakeet.model import ParakeetModel
from talk.stt.parakeet.search import DecodedToken

BEAM_WIDTH = 3.0  # a path whose log probability falls this far behind is dropped
MOST_PATHS = 4
MOST_STEPS = 12  # that are tried in search of one token
SHARED_ENDING = 2  # tokens after the last difference that are scored, to show that a reading covers the same audio

Paths = dict[int, float]  # the log probability of having come to each frame


def score_readings(
    model: ParakeetModel, encoded: Samples, decoded: list[DecodedToken], readings: Sequence[str], are_whole: bool
) -> list[float]:
    """Returns the log probability of each reading, from where they leave the `decoded` tokens.

    Unless they `are_whole`, the speech goes on after them.
    """
    # It has no token for an underscore.
    sequences = [model.tokenize(reading.replace("_", " ")) for reading in readings]
    shared = _shared_length([[each.token for each in decoded[:-1]], *(tokens[:-1] for tokens in sequences)])
    rests = [tokens[shared:] for tokens in sequences]
    same_ending = _shared_length([tokens[:0:-1] for tokens in rests])
    unscored = max(same_ending - SHARED_ENDING, 0)
    must_end = are_whole and same_ending < SHARED_ENDING
    return [_score(model, encoded, decoded[shared], tokens[: len(tokens) - unscored], must_end) for tokens in rests]


def _shared_length(sequences: list[list[int]]) -> int:
    """Returns the number of tokens with which all the sequences start."""
    agreeing = takewhile(lambda column: len(set(column)) == 1, zip(*sequences, strict=False))
    return len(list(agreeing))


def _score(model: ParakeetModel, encoded: Samples, start: DecodedToken, tokens: list[int], must_end: bool) -> float:
    """Returns the log probability that these tokens come in the place of `start`, summed over their likely times."""
    vectors = [start.prediction.vectors[-1], *model.predict(tokens, start.prediction.state).vectors]
    paths = {start.earliest_frame: 0.0}
    for token, predicted in zip([*tokens, None] if must_end else tokens, vectors, strict=False):
        paths = _advance(model, encoded, predicted, paths, token)
    return float(np.logaddexp.reduce([-math.inf, *paths.values()]))


def _advance(model: ParakeetModel, encoded: Samples, predicted: Samples, paths: Paths, token: int | None) -> Paths:
    """Follows the paths over any blanks to the token, or with None to the end of the audio. Returns the best."""
    waiting = defaultdict(lambda: -math.inf, paths)
    arrived: Paths = defaultdict(lambda: -math.inf)
    for _ in range(MOST_STEPS):
        if not waiting:
            break
        frame = max(waiting, key=waiting.__getitem__)
        so_far = waiting.pop(frame)
        if so_far < max(arrived.values(), default=-math.inf) - BEAM_WIDTH:
            break
        if frame >= len(encoded) and token is None:
            return {frame: so_far}
        scores = model.join(encoded[min(frame, len(encoded) - 1)], predicted)
        for duration, duration_score in zip(model.durations, scores.durations[0].tolist(), strict=True):
            moved = so_far + duration_score
            if token is not None:
                _add(arrived, frame + duration, moved + float(scores.tokens[0, token]))
            if frame < len(encoded):
                _add(waiting, frame + max(duration, 1), moved + float(scores.tokens[0, model.blank]))
    best_frames = sorted(arrived, key=arrived.__getitem__, reverse=True)[:MOST_PATHS]
    return {frame: arrived[frame] for frame in best_frames}


def _add(paths: Paths, frame: int, score: float) -> None:
    paths[frame] = float(np.logaddexp(paths[frame], score))
