"""Works out how much quiet ends a turn, given the evidence."""

import math
from copy import replace
from dataclasses import dataclass

from talk.settings.turn import TurnSettings
from talk.turn.end_of_turn import Verdict
from talk.turn.intents import STATEMENT

PACES = {"quick": 0.7, "normal": 1.0, "patient": 1.6}

# For each unit of log odds, the wait changes by e to one of these powers. It falls quickly for a clear request, and
# rises slowly, since a doubtful end is often only one that the recognizer has heard poorly.
FALL_STEEPNESS = 1.4
RISE_STEEPNESS = 0.8
NO_SENTENCE_END_FACTOR = 1.25  # on the wait, where the recognizer cannot say whether a sentence has ended
LONGEST_WAIT_S = 2.5
THINKING_WAIT_S = 30.0
LONGEST_REVISION_S = 3.0  # only a very busy machine takes this long
# Between these two lengths of talk, a request turns into dictation.
SHORT_REQUEST_S = 4
DICTATION_S = 9.5
DICTATION_EXTRA_S = 0.2

LIVE_PARTIAL_S = 0.12
LIVE_TRANSCRIBE_S = 0.2
PAID_HELD_PARTIAL_S = 3.0
PAID_TRANSCRIBE_S = 0.45


@dataclass(frozen=True)
class Timing:
    """The waits that end a turn, and how often it is transcribed meanwhile."""

    shortest_s: float  # quiet that ends a turn which is surely over
    plain_s: float  # quiet that ends a turn which is as likely to be over as not
    longest_s: float  # quiet that ends any turn
    transcribe_s: float  # quiet after which the transcript is brought up to date
    speculate_s: float = math.inf  # quiet after which a reply is requested in advance
    dictation_extra_s: float = 0.0  # on the shortest wait, since someone who dictates pauses between whole sentences
    no_sentence_end_factor: float = 1.0  # on the wait, where the recognizer gives no such probability
    statement_s: float = 0.0  # the least after a statement, which may be the reason for a request that is to follow
    tolerated_cuts: float | None = None  # the share of turns ended too soon that adapting aims at, if it adapts
    revision_s: float = 0.0  # the most that a turn waits for the second pass, beyond the quiet that would end it
    partial_s: float = 1.0  # between transcripts while the user talks
    held_partial_s: float = 0.45  # between transcripts while the user talks over a reply

    def for_live_recognizer(self) -> Timing:
        """Adapts the timing to a streaming recognizer.

        Its partial transcripts cost nothing, but it loses its context at each pause that makes it conclude.
        """
        transcribe_s = max(self.transcribe_s, LIVE_TRANSCRIBE_S)
        return replace(self, partial_s=LIVE_PARTIAL_S, held_partial_s=LIVE_PARTIAL_S, transcribe_s=transcribe_s)

    def for_paid_uploads(self) -> Timing:
        """Adapts the timing to a recognizer that charges for each upload.

        It is asked only at a real pause, or to tell a voice that drones on over a reply from an interruption.
        """
        transcribe_s = max(self.transcribe_s, min(PAID_TRANSCRIBE_S, self.plain_s))
        return replace(self, partial_s=math.inf, held_partial_s=PAID_HELD_PARTIAL_S, transcribe_s=transcribe_s)

    @staticmethod
    def for_loop(settings: TurnSettings) -> Timing:
        """Returns the timing of `loop`, which ends turns early because a reply can yield and the turn be rejoined."""
        pace = PACES[settings.pace]
        plain_s, longest_s = _plain_and_longest_waits(settings, default_s=0.6)
        return Timing(
            shortest_s=min(0.25 * pace, plain_s),
            plain_s=plain_s,
            longest_s=longest_s,
            transcribe_s=0.03,
            speculate_s=settings.speculate_ms / 1000 or math.inf,
            no_sentence_end_factor=NO_SENTENCE_END_FACTOR if settings.endpoint_ms is None else 1,
            statement_s=plain_s,
            tolerated_cuts=0.15 if settings.endpoint_ms is None else None,
        )

    @staticmethod
    def for_listen(settings: TurnSettings) -> Timing:
        """Returns the timing of `listen`, which is patient because a transcript cannot be taken back.

        A pause that the user has set is never undercut.
        """
        pace = PACES[settings.pace]
        plain_s, longest_s = _plain_and_longest_waits(settings, default_s=1.0)
        return Timing(
            shortest_s=plain_s if settings.endpoint_ms else 0.65 * pace,
            plain_s=plain_s,
            longest_s=longest_s,
            transcribe_s=0.2,
            revision_s=LONGEST_REVISION_S,
            dictation_extra_s=0 if settings.endpoint_ms else DICTATION_EXTRA_S * pace,
            no_sentence_end_factor=NO_SENTENCE_END_FACTOR if settings.endpoint_ms is None else 1,
            tolerated_cuts=0.05 if settings.endpoint_ms is None else None,
        )

    def wait_s(self, verdict: Verdict, talked_s: float) -> float:
        """Returns the quiet that ends a turn with that verdict, after so much talk."""
        dictation_share = (talked_s - SHORT_REQUEST_S) / (DICTATION_S - SHORT_REQUEST_S)
        shortest_s = self.shortest_s + self.dictation_extra_s * min(max(dictation_share, 0), 1)
        if verdict.request.intent == STATEMENT:
            shortest_s = max(shortest_s, self.statement_s)
        steepness = FALL_STEEPNESS if verdict.log_odds > 0 else RISE_STEEPNESS
        wait_s = self.plain_s * math.exp(-steepness * verdict.log_odds)
        if not verdict.has_sentence_end:
            wait_s *= self.no_sentence_end_factor
        return min(max(wait_s, shortest_s), self.longest_s)


def _plain_and_longest_waits(settings: TurnSettings, default_s: float) -> tuple[float, float]:
    """Returns the two waits in seconds, at the user's pace."""
    if settings.endpoint_ms is None:
        plain_s = default_s
    elif settings.endpoint_ms == 0:
        plain_s = LONGEST_WAIT_S
    else:
        plain_s = settings.endpoint_ms / 1000
    pace = PACES[settings.pace]
    return plain_s * pace, max(LONGEST_WAIT_S, plain_s) * pace
