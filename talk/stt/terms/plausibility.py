"""How likely some words are to stand for a term of the lexicon, before the audio is asked again."""

import math
from typing import NamedTuple


class SpanClues(NamedTuple):
    """What tells whether a span was misheard at all. A yes counts as 1."""

    doubt: float  # the log of how little the recognizer believed it
    rarity: float  # minus the log probability of its commonest word
    extra_words: float  # beyond the first
    is_one_real_word: float
    is_outside_code_talk: float  # nothing else in the sentence is about programming
    reads_as_prose: float  # that, and all its words are real
    follows_article: float


class TermClues(NamedTuple):
    """What tells whether a span stands for one term."""

    unlikeness: float  # of their sounds, from 0 to 1
    shared_letters: float  # from 0 to 1
    has_same_letters: float  # as the term, or as a way to say it
    length: float  # the log of the number of the term's letters
    is_everyday: float
    is_common_word: float  # which the recognizer would have written, if it had been said
    takes_in_small_word: float  # the span starts or ends with a word such as "the", and the term does not


# These are log odds. They began as a logistic regression on the tuning set of benchmarks/programming_words.yaml, and
# were then moved towards what that set lacks: rare terms count for more, and talk of other things is changed less.
BASE_ODDS = -5.3
SPAN_WEIGHTS = SpanClues(
    doubt=0.7,
    rarity=0.1,
    extra_words=-0.4,
    is_one_real_word=-2.0,
    is_outside_code_talk=-1.0,
    reads_as_prose=-1.2,
    follows_article=0.5,
)
TERM_WEIGHTS = TermClues(
    unlikeness=-22.0,
    shared_letters=3.0,
    has_same_letters=1.3,
    length=1.0,
    is_everyday=2.6,
    is_common_word=-1.5,
    takes_in_small_word=-0.8,
)
ODDS_FOR_MENTION = 1.5  # by the agent, in its last reply. This one is a judgement


def span_odds(clues: SpanClues) -> float:
    return BASE_ODDS + math.sumprod(SPAN_WEIGHTS, clues)


def term_odds(clues: TermClues) -> float:
    return math.sumprod(TERM_WEIGHTS, clues)


def least_likeness(odds_of_span: float, wanted_odds: float) -> float:
    """Returns about how alike a term must sound to a span, for the two to reach those odds."""
    favourable = TermClues(
        unlikeness=0,
        shared_letters=0.8,
        has_same_letters=0,
        length=math.log(9),
        is_everyday=1,
        is_common_word=0,
        takes_in_small_word=0,
    )
    spare = odds_of_span + term_odds(favourable) - wanted_odds
    return 1 + spare / TERM_WEIGHTS.unlikeness
