"""Notices when the decoder has begun to repeat itself."""

import math

SUSPECT_TOKENS = 4
SUSPECT_TIMES = 2
ENDLESS_TOKENS = 48  # nobody really repeats a phrase for this long
ENDLESS_TIMES = 4


def suspect_repetition(tokens: list[int]) -> int:
    """Counts the final tokens that repeat a phrase at all, as a speaker also might."""
    return repeated_tail(tokens, SUSPECT_TOKENS, SUSPECT_TIMES)


def endless_repetition(tokens: list[int]) -> int:
    """Counts the final tokens that repeat a phrase for longer than a speaker would."""
    return repeated_tail(tokens, ENDLESS_TOKENS, ENDLESS_TIMES)


def repeated_tail(tokens: list[int], fewest_tokens: int, times: int) -> int:
    """Counts the final tokens that only repeat a phrase, or returns 0.

    The phrase must be said at least `times` times, and all its occurrences must cover `fewest_tokens` or more.
    """
    for period in range(1, len(tokens) // times + 1):
        count = max(times, math.ceil(fewest_tokens / period))
        # The first comparison is a cheap one that nearly always fails.
        if tokens[-1] == tokens[-1 - period] and tokens[-period * count :] == tokens[-period:] * count:
            return period * (count - 1)
    return 0
