"""Works out what the model's threshold does to recorded turns, and cross-validates the choice of it."""

import random
from collections.abc import Callable, Iterator, Sequence
from copy import replace
from statistics import mean
from typing import NamedTuple

from sklearn.metrics import roc_auc_score

from fitting.pauses import Pause
from talk.turn.end_of_turn import EndOfTurnModel, Evidence, Verdict
from talk.turn.timing import Timing

THRESHOLDS = [0.9 + 0.0025 * step for step in range(39)]  # up to 0.995
PRINTED_EVERY = 4  # of the thresholds
FOLDS = 5
ROUNDS = 20


class Outcome(NamedTuple):
    """What became of one turn."""

    is_cut: bool
    wait_s: float


def report(pauses: Sequence[Pause], model: EndOfTurnModel, timing: Timing, budget_s: float) -> Iterator[str]:
    """Yields lines of figures. Cross-validation takes the highest threshold whose mean wait is within the budget."""
    odds = [_verdict(pause, model).log_odds for pause in pauses]
    yield f"area under the ROC curve: {roc_auc_score([pause.is_end for pause in pauses], odds):.2f}"
    as_set = _with_model(pauses, model, timing)
    yield f"as set: {_summary(as_set)}"
    timer_s = _mean_wait_s(as_set)
    yield f"a fixed timer: {_summary(_outcomes(pauses, lambda _: timer_s))}"
    by_threshold = [_with_model(pauses, replace(model, even_sentence_end=each), timing) for each in THRESHOLDS]
    yield f"cross-validated: {_summary(list(_held_out(by_threshold, budget_s)))}"
    for threshold, outcomes in list(zip(THRESHOLDS, by_threshold, strict=True))[::PRINTED_EVERY]:
        yield f"threshold {threshold:.2f}: {_summary(outcomes)}"


def _verdict(pause: Pause, model: EndOfTurnModel) -> Verdict:
    words = pause.words
    evidence = Evidence(words.text, model.intents.in_last_sentence(words.text), words.sentence_end, pause.tone)
    return model.judge(evidence)


def _with_model(pauses: Sequence[Pause], model: EndOfTurnModel, timing: Timing) -> list[Outcome]:
    return _outcomes(pauses, lambda pause: timing.wait_s(_verdict(pause, model), pause.talked_s))


def _outcomes(pauses: Sequence[Pause], wait_s: Callable[[Pause], float]) -> list[Outcome]:
    cut = {pause.recording for pause in pauses if not pause.is_end and pause.seconds >= wait_s(pause)}
    return [Outcome(pause.recording in cut, wait_s(pause)) for pause in pauses if pause.is_end]


def _held_out(by_threshold: list[list[Outcome]], budget_s: float) -> Iterator[Outcome]:
    """Yields each turn's outcome under a threshold that was chosen on other turns, over many rounds."""
    chance = random.Random(0)
    turns = list(range(len(by_threshold[0])))
    for _ in range(ROUNDS):
        chance.shuffle(turns)
        for fold in range(FOLDS):
            held_out = turns[fold::FOLDS]
            others = [turn for turn in turns if turn not in held_out]
            affordable = [each for each in by_threshold if _mean_wait_s([each[turn] for turn in others]) <= budget_s]
            chosen = affordable[-1] if affordable else by_threshold[0]
            yield from (chosen[turn] for turn in held_out)


def _mean_wait_s(outcomes: Sequence[Outcome]) -> float:
    return mean(outcome.wait_s for outcome in outcomes if not outcome.is_cut)


def _summary(outcomes: Sequence[Outcome]) -> str:
    return f"{mean(outcome.is_cut for outcome in outcomes):.1%} cut, mean wait {1000 * _mean_wait_s(outcomes):.0f} ms"
