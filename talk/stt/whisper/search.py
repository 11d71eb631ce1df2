"""The two ways to choose Whisper's tokens: greedily with a draft for live speech, and by beam search for files."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from talk.audio.samples import Samples
from talk.stt.whisper.model import Feed, Run, WhisperModel, with_cache
from talk.stt.whisper.repetition import endless_repetition

DRAFT_TOKENS = 24  # checked in one pass; more would be wasted on every mismatch
DRAFT_DRIFT_TOKENS = 4  # how far a place in the draft may lie from the same place in the new transcript
LEAST_CANDIDATE_SCORE = math.log(1e-5)
BEAMS = 5
BEAM_WIDTH = 2.5  # a beam whose log probability falls this far behind is dropped
# A model above the size of `base` is seldom wrong where it is fairly sure, and each of its beams costs more.
LARGE_MODEL_BEAM_WIDTH = 0.6


class Candidates(NamedTuple):
    """The tokens that had any chance at one place in the transcript."""

    tokens: npt.NDArray[np.intp]
    scores: Samples  # their log probabilities


class DecodedToken(NamedTuple):
    """A token that was chosen, with what the decoder knew when it chose."""

    token: int
    score: float  # its log probability
    frame: int  # the encoder's frame that the decoder was attending to
    candidates: Candidates | None = None  # only the greedy search keeps them


Beam = list[DecodedToken]


def greedy_search(model: WhisperModel, feed: Feed, draft: Sequence[int], run: Run) -> Iterator[DecodedToken]:
    """Yields the likeliest token at each place, the end token included.

    It takes one pass for each stretch on which the draft was right.
    """
    tokens: list[int] = []
    uncached = run.prompt
    cached = 0
    while len(tokens) < model.most_tokens:
        most_guesses = min(DRAFT_TOKENS, model.most_tokens - len(tokens) - 1)
        guesses = continuation(draft, tokens)[:most_guesses]
        output = model.run_decoder(feed, [[*uncached, *guesses]], cached, run)
        cached += len(uncached)
        first = len(uncached) - 1  # the output here predicts the first new token
        predictions = zip(output.logits[0, first:], output.attended_frames[0, first:], [*guesses, None], strict=True)
        for logits, frame, guess in predictions:
            scores = model.allowed_scores(logits, is_first_token=not tokens, run=run)
            token = int(scores.argmax())
            likely = np.flatnonzero(scores > LEAST_CANDIDATE_SCORE)
            yield DecodedToken(token, float(scores[token]), int(frame), Candidates(likely, scores[likely]))
            if token == model.end_token:
                return
            tokens.append(token)
            if token != guess:  # so the later predictions follow a wrong token
                break
            cached += 1
        uncached = tokens[-1:]
        feed = with_cache(feed, output.cache, cached)


def continuation(draft: Sequence[int], tokens: list[int]) -> Sequence[int]:
    """Returns what the draft says next, from the nearest place where it agrees with the last token."""
    if not tokens:
        return draft
    places = [
        place
        for place, token in enumerate(draft, start=1)
        if token == tokens[-1] and abs(place - len(tokens)) <= DRAFT_DRIFT_TOKENS
    ]
    if not places:
        return ()
    nearest = min(places, key=lambda place: abs(place - len(tokens)))
    return draft[nearest:]


def beam_search(model: WhisperModel, feed: Feed, run: Run) -> Beam:
    """Returns the tokens of the best beam. This is slower than the greedy search, and more often right."""
    beams: list[Beam] = [[]]
    totals = np.zeros(1, np.float32)  # the log probability of each beam
    finished: list[tuple[float, Beam]] = []
    width = LARGE_MODEL_BEAM_WIDTH if model.is_large else BEAM_WIDTH
    while beams and len(finished) < BEAMS and len(beams[0]) < model.most_tokens:
        length = len(beams[0])
        uncached = [[beam[-1].token] if beam else run.prompt for beam in beams]
        cached = len(run.prompt) + length - len(uncached[0])
        output = model.run_decoder(feed, uncached, cached, run)
        scores = model.allowed_scores(output.logits[:, -1], is_first_token=length == 0, run=run)
        new_totals = totals[:, None] + scores

        last_tokens = [tokens[-1] for tokens in uncached]
        extensions, ending = _best_extensions(new_totals, last_tokens, model.end_token, width)
        for parent in ending:
            total = float(new_totals[parent, model.end_token])
            finished.append((_score_per_letter(model, beams[parent], total), beams[parent]))

        beams = [
            [*beams[parent], DecodedToken(token, float(scores[parent, token]), int(output.attended_frames[parent, -1]))]
            for parent, token in extensions
        ]
        totals = np.array([new_totals[parent, token] for parent, token in extensions])
        parents = [parent for parent, _ in extensions]
        feed = feed | {name: layer[parents] for name, layer in output.cache.items()}
        if beams and endless_repetition([decoded.token for decoded in beams[0]]):
            break
    if not finished:
        return beams[0]
    _, best = max(finished)
    return best


def _best_extensions(
    totals: Samples, last_tokens: list[int], end_token: int, width: float
) -> tuple[list[tuple[int, int]], list[int]]:
    """Returns the best pairs of a beam's index and its next token, and the indexes of the beams that end here.

    `totals` holds the log probability of each beam with each next token. Both lists have the best first.
    """
    within_width = np.flatnonzero(totals > totals.max() - width)
    candidates = [divmod(int(index), totals.shape[1]) for index in within_width]
    candidates.sort(key=lambda candidate: -totals[candidate])
    # Of two beams that end in the same two tokens, the worse would only follow the better.
    by_last_two: dict[tuple[int, int], tuple[int, int]] = {}
    ending = []
    for parent, token in candidates:
        if len(by_last_two) == BEAMS:
            break
        if token == end_token:
            ending.append(parent)
        else:
            by_last_two.setdefault((last_tokens[parent], token), (parent, token))
    return list(by_last_two.values()), ending


def _score_per_letter(model: WhisperModel, beam: Beam, total: float) -> float:
    """Ranks a finished beam. The total would favour stopping short, and a mean over the tokens would favour commas."""
    text = model.text_of([decoded.token for decoded in beam])
    letters = sum(map(str.isalnum, text))
    return total / (1 + letters)
