"""Chooses Parakeet's tokens."""

from collections.abc import Iterator
from typing import NamedTuple

from talk.audio.samples import Samples
from talk.stt.parakeet.model import ParakeetModel, Prediction


class DecodedToken(NamedTuple):
    """A token that was chosen."""

    token: int
    score: float  # its log probability
    frame: int  # the encoder's frame at which it came
    # From these two, the search could go on another way.
    earliest_frame: int  # where the token before it left off
    prediction: Prediction  # of the tokens before it


def greedy_search(model: ParakeetModel, encoded: Samples) -> Iterator[DecodedToken]:
    """Walks through the frames, and at each step takes the likeliest token and the likeliest duration."""
    prediction = model.start
    frame = 0
    earliest_frame = 0
    tokens_at_frame = 0
    while frame < len(encoded):
        scores = model.join(encoded[frame], prediction.vectors[-1])
        token = int(scores.tokens.argmax())
        duration = model.durations[int(scores.durations.argmax())]
        if token != model.blank:
            yield DecodedToken(token, float(scores.tokens[0, token]), frame, earliest_frame, prediction)
            earliest_frame = frame + duration
            prediction = model.predict([token], prediction.state)
            tokens_at_frame += 1
        if token == model.blank or tokens_at_frame == model.most_tokens_per_frame:
            duration = max(duration, 1)
        if duration:
            frame += duration
            tokens_at_frame = 0
