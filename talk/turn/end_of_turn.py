"""Gives the probability that a turn is over. The log odds start even, and each piece of evidence adds to them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from talk.text.words import words
from talk.turn.intents import STATEMENT, IntentMatch, Intents

# A threshold, not a weight: in conversation, a turn is as likely to go on as to be over where Whisper is this sure
# that a sentence has ended. `tools/fit_end_of_turn.py thresholds` shows what other values do.
EVEN_SENTENCE_END = 0.977
EVEN_TONE = 0.7  # the same for the turn detector
# No recordings show these, so they are chosen. The first gives about the shortest wait, and the second the longest.
WHOLE_REQUEST_LOG_ODDS = 1.0
MISSING_DETAIL_LOG_ODDS = -2.2
LEADS_ON_LOG_ODDS = -0.6  # last words that count this much against the end make no request whole

# A model's own probability is believed only so near to 0 or 1.
SENTENCE_END_MARGIN = 0.001
TONE_MARGIN = 0.01
TAIL_CHARACTERS = 200  # which hold the last two words
TRAILING_MARKS = ("...", "…", ",", "-", "—", ":", "，", "、")


@dataclass(frozen=True)
class Weights:
    """What each piece of evidence adds. `tools/fit_end_of_turn.py weights` fits them, into `end_of_turn.json`."""

    sentence_end: float  # for each unit of the recognizer's own log odds
    tone: float  # for each unit of the turn detector's log odds
    trailing_mark: float
    last_words: Mapping[str, float]  # English only


@dataclass(frozen=True)
class Evidence:
    """What is known of a turn at a pause."""

    text: str
    request: IntentMatch
    sentence_end: float | None = None  # the recognizer's probability that the last word ended a sentence
    tone: float | None = None  # the turn detector's probability that the speech sounds finished


@dataclass(frozen=True)
class Verdict:
    """How likely a turn is to be over, and what it asks for."""

    log_odds: float
    request: IntentMatch
    has_sentence_end: bool = True  # the recognizer gave its probability, which is the strongest evidence

    @property
    def complete(self) -> float:
        """The probability that the turn is over."""
        return 1 / (1 + math.exp(-self.log_odds))


@dataclass(frozen=True)
class EndOfTurnModel:
    """Weighs the evidence."""

    weights: Weights
    intents: Intents
    even_sentence_end: float = EVEN_SENTENCE_END

    def judge(self, evidence: Evidence) -> Verdict:
        weights = self.weights
        request = evidence.request
        by_last_words = sum(weights.last_words.get(ending, 0) for ending in endings(evidence.text))
        total = self._by_recognizer(evidence) + self._by_tone(evidence) + by_last_words
        if request.lacks_detail:
            total = min(total, MISSING_DETAIL_LOG_ODDS)
        elif _is_whole_request(evidence) and by_last_words > LEADS_ON_LOG_ODDS:
            total += WHOLE_REQUEST_LOG_ODDS
        return Verdict(total, request, has_sentence_end=evidence.sentence_end is not None)

    def _by_tone(self, evidence: Evidence) -> float:
        """By itself the tone is wrong too often to hurry a turn, so then it can only count against the end."""
        if evidence.tone is None:
            return 0.0
        added = self.weights.tone * (log_odds(evidence.tone, TONE_MARGIN) - log_odds(EVEN_TONE, TONE_MARGIN))
        return min(added, 0) if evidence.sentence_end is None else added

    def _by_recognizer(self, evidence: Evidence) -> float:
        """Returns what the recognizer's own probability adds. Where it gives none, its punctuation stands in."""
        if evidence.sentence_end is not None:
            heard = log_odds(evidence.sentence_end, SENTENCE_END_MARGIN)
            even = log_odds(self.even_sentence_end, SENTENCE_END_MARGIN)
            return self.weights.sentence_end * (heard - even)
        return self.weights.trailing_mark if evidence.text.endswith(TRAILING_MARKS) else 0.0


def _is_whole_request(evidence: Evidence) -> bool:
    """Returns whether the turn's intent speaks for its end.

    A general intent, such as a question, does so only without the recognizer's probability, which reflects it already.
    """
    request = evidence.request
    if request.intent == STATEMENT or evidence.text.endswith(TRAILING_MARKS):
        return False
    return not request.is_general or evidence.sentence_end is None


def endings(text: str) -> list[str]:
    """Returns the last word, and the last two. A lone word has `^` before it."""
    last_two = ["^", *words(text[-TAIL_CHARACTERS:])][-2:]
    return [last_two[-1], " ".join(last_two)]


def log_odds(probability: float, margin: float) -> float:
    probability = min(max(probability, margin), 1 - margin)
    return math.log(probability / (1 - probability))
