"""Fits what the recognizer's and the turn detector's own probabilities, and a trailing mark, add to the log odds."""

from collections.abc import Callable, Sequence

from sklearn.linear_model import LogisticRegression

from fitting.pauses import Pause
from talk.turn.end_of_turn import SENTENCE_END_MARGIN, TONE_MARGIN, TRAILING_MARKS, log_odds


def sentence_end_weight(pauses: Sequence[Pause]) -> float:
    known = [pause for pause in pauses if pause.words.sentence_end is not None]
    return _weight(known, lambda pause: log_odds(pause.words.sentence_end or 0, SENTENCE_END_MARGIN))


def tone_weight(pauses: Sequence[Pause]) -> float:
    return _weight(pauses, lambda pause: log_odds(pause.tone or 0, TONE_MARGIN))


def trailing_mark_weight(pauses: Sequence[Pause]) -> float:
    return _weight(pauses, lambda pause: pause.words.text.endswith(TRAILING_MARKS))


def _weight(pauses: Sequence[Pause], evidence: Callable[[Pause], float]) -> float:
    """Fits one piece of evidence by itself, since any of the others may be absent."""
    model = LogisticRegression(class_weight="balanced")
    model.fit([[evidence(pause)] for pause in pauses], [pause.is_end for pause in pauses])
    return round(float(model.coef_[0, 0]), 2)
