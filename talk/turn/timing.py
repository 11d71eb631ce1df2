"""How much quiet ends a turn, given the evidence."""

import math
from copy import replace
from dataclasses import dataclass

from talk.settings.turn import TurnSettings

PACES = {"quick": 0.7, "normal": 1.0, "patient": 1.6}
SHORT_REQUEST_S, LONGEST_REMARK_S, DICTATION_S = 4, 6.5, 9.5  # of talk
SURELY_COMPLETE, LIKELY_COMPLETE, EVEN_ODDS, SURELY_NOT = 0.85, 0.75, 0.5, 0.25
SOUNDS_COMPLETE, SOUNDS_UNFINISHED = 0.9, 0.05


@dataclass(frozen=True)
class Timing:
    complete_s: float
    plain_s: float
    long_s: float
    transcribe_s: float  # quiet after which the transcript is brought up to date
    speculate_s: float = math.inf
    growth: float = 0.0  # seconds more for someone who has talked for so long that they are dictating
    remark_s: float = math.inf  # in place of the plain wait, for someone who has not been talking for long
    guesses: bool = False  # goes by the tone, or by a sentence's shape alone
    partial_s: float = 1.0  # between transcripts while the user talks
    held_partial_s: float = 0.45  # and while they talk over a reply

    def for_live_recognizer(self) -> Timing:
        """Its partial transcripts cost nothing, but it loses its context at each pause that makes it conclude."""
        return replace(self, partial_s=0.12, held_partial_s=0.12, transcribe_s=max(self.transcribe_s, 0.2))

    def for_paid_uploads(self) -> Timing:
        """Only at a real pause, or to tell a voice that drones on over a reply from an interruption."""
        pause_s = max(self.transcribe_s, min(0.45, self.plain_s))
        return replace(self, partial_s=math.inf, held_partial_s=3.0, transcribe_s=pause_s)

    @staticmethod
    def for_loop(settings: TurnSettings) -> Timing:
        """Early, because a reply can yield and the turn be rejoined."""
        plain, long, pace = _windows(settings, 0.8)
        speculate = settings.speculate_ms / 1000 or math.inf
        remark = 0.64 * pace if settings.endpoint_ms is None else plain
        return Timing(min(0.25 * pace, plain), plain, long, 0.03, speculate, remark_s=remark, guesses=True)

    @staticmethod
    def for_listen(settings: TurnSettings) -> Timing:
        """Patient, because a transcript cannot be taken back. A pause that the user has set is never undercut."""
        plain, long, pace = _windows(settings, 1.2)
        return Timing(plain if settings.endpoint_ms else 0.7 * pace, plain, long, 0.2, growth=0.55 * pace)

    def window(self, complete: float, tone: float | None, talked_s: float, has_rules: bool) -> tuple[float, str]:
        """The quiet to wait for, and the name of the reason."""
        extra = self._grown(talked_s, LONGEST_REMARK_S)
        sounds_unfinished = tone is not None and tone < SOUNDS_UNFINISHED
        sounds_complete = tone is not None and tone > SOUNDS_COMPLETE and self.guesses and has_rules
        if complete <= SURELY_NOT:
            return max(self.long_s, self.plain_s + extra), "long pause"
        if complete >= (LIKELY_COMPLETE if self.guesses else SURELY_COMPLETE) and not sounds_unfinished:
            return self.complete_s + self._grown(talked_s, SHORT_REQUEST_S), "complete"
        if EVEN_ODDS <= complete < SURELY_COMPLETE and sounds_complete:
            # Not the shortest: a reason often sounds finished at the comma before its request.
            return (self.complete_s + self.plain_s) / 2 + extra, "tone"
        if complete < EVEN_ODDS or (complete < SURELY_COMPLETE and sounds_unfinished):
            return min(1.5 * self.plain_s, self.long_s) + extra, "pause"
        is_remark = has_rules and talked_s < LONGEST_REMARK_S and not sounds_unfinished
        return min(self.plain_s, self.remark_s if is_remark else math.inf) + extra, "pause"

    def _grown(self, talked_s: float, from_s: float) -> float:
        return self.growth * min(max((talked_s - from_s) / (DICTATION_S - from_s), 0), 1)


def _windows(settings: TurnSettings, default_s: float) -> tuple[float, float, float]:
    pace = PACES[settings.pace]
    plain = default_s if settings.endpoint_ms is None else settings.endpoint_ms / 1000 or 2.5
    return plain * pace, max(2.5, plain) * pace, pace
