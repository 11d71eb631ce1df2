"""Finds the stretches of a transcribed segment that sound like another language.

Whisper gives one language to all that it is shown, and translates or skips the rest. But its decoder can be shown a
short stretch of the audio that is already encoded, and one pass then says what language that is.
"""

import math
from collections.abc import Callable
from functools import cache
from statistics import fmean

from talk.stt.recognizer import TimeSpan
from talk.stt.whisper.language import LanguageTracker, Rival
from talk.stt.whisper.model import ENCODED_FRAME_S
from talk.stt.whisper.search import DecodedToken

WINDOW_S = 2.0
STEP_S = 1.0
MARGIN_S = (WINDOW_S - STEP_S) / 2  # the language changes about halfway between the middles of two windows
SHORTEST_S = 3.0  # of a segment that has room for two languages
# A window is in doubt if it has fewer tokens than this, as after a skip, or less likely ones, as in a translation.
FEWEST_TOKENS = 2
LEAST_MEAN_SCORE = math.log(0.6)


def foreign_spans(
    spoken: list[DecodedToken], duration_s: float, tracker: LanguageTracker, rival_in: Callable[[TimeSpan], Rival]
) -> tuple[TimeSpan, ...]:
    """Returns each run of windows that sounds more like other languages than the transcript's, the surest first.

    Only the windows in doubt are asked about, and their neighbours. If the user has listed several languages, all are.
    """
    if duration_s < SHORTEST_S or not tracker.has_choice:
        return ()
    windows = _windows(duration_s)
    rival_at = cache(lambda index: rival_in(windows[index]))

    def is_foreign(index: int) -> bool:
        return 0 <= index < len(windows) and rival_at(index).log_odds > 0

    surplus_by_span: dict[TimeSpan, float] = {}
    for index, window in enumerate(windows):
        is_asked = tracker.has_list or _is_in_doubt(window, spoken)
        if not (is_asked and is_foreign(index)):
            continue
        first = index
        last = index
        while is_foreign(first - 1):
            first -= 1
        while is_foreign(last + 1):
            last += 1
        rivals = [rival_at(each) for each in range(first, last + 1)]
        least_evidence = min(tracker.least_evidence(rival.language) for rival in rivals)
        surplus = sum(rival.log_odds for rival in rivals) - least_evidence
        if surplus >= 0:
            start = windows[first].start + MARGIN_S if first > 0 else 0.0
            end = windows[last].end - MARGIN_S if last < len(windows) - 1 else duration_s
            surplus_by_span[TimeSpan(start, end)] = surplus
    return tuple(sorted(surplus_by_span, key=surplus_by_span.__getitem__, reverse=True))


def _windows(duration_s: float) -> list[TimeSpan]:
    """Returns windows that overlap, and reach from the start of the audio to its end."""
    last_start = duration_s - WINDOW_S
    steps = round(last_start / STEP_S)
    starts = [last_start * step / steps for step in range(steps + 1)]
    return [TimeSpan(start, start + WINDOW_S) for start in starts]


def _is_in_doubt(window: TimeSpan, spoken: list[DecodedToken]) -> bool:
    scores = [each.score for each in spoken if window.start <= each.frame * ENCODED_FRAME_S < window.end]
    return len(scores) < FEWEST_TOKENS or fmean(scores) < LEAST_MEAN_SCORE
