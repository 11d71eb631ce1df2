"""Works out how much quiet ends a turn, given the evidence."""

import math
from copy import replace
from dataclasses import dataclass

from talk.settings.turn import TurnSettings

PACES = {"quick": 0.7, "normal": 1.0, "patient": 1.6}

# Lengths of talk.
SHORT_REQUEST_S = 4
SHORT_TURN_S = 6.5
DICTATION_S = 9.5

# Probabilities that a turn is complete, by its words.
SURELY_COMPLETE = 0.85
LIKELY_COMPLETE = 0.75
EVEN_ODDS = 0.5
SURELY_NOT = 0.25

# Probabilities that a turn is complete, by its tone.
SOUNDS_COMPLETE = 0.9
SOUNDS_UNFINISHED = 0.05

LONG_WAIT_S = 2.5
DOUBTFUL_WAIT_FACTOR = 1.5  # times the plain wait
LIVE_PARTIAL_S = 0.12
LIVE_TRANSCRIBE_S = 0.2
PAID_HELD_PARTIAL_S = 3.0
PAID_TRANSCRIBE_S = 0.45


@dataclass(frozen=True)
class Timing:
    """The waits that end a turn, and how often it is transcribed meanwhile."""

    complete_s: float  # quiet that ends a turn whose words are finished
    plain_s: float  # quiet that ends a turn whose words do not tell
    long_s: float  # quiet that ends a turn whose words are unfinished
    transcribe_s: float  # quiet after which the transcript is brought up to date
    speculate_s: float = math.inf  # quiet after which a reply is requested in advance
    dictation_extra_s: float = 0.0  # more quiet for someone who has talked for so long that they are dictating
    short_turn_wait_s: float = math.inf  # in place of the plain wait, for someone who has not been talking for long
    guesses: bool = False  # goes by the tone, or by a sentence's shape alone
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
        plain_s, long_s = _plain_and_long_waits(settings, default_s=0.8)
        return Timing(
            complete_s=min(0.25 * pace, plain_s),
            plain_s=plain_s,
            long_s=long_s,
            transcribe_s=0.03,
            speculate_s=settings.speculate_ms / 1000 or math.inf,
            short_turn_wait_s=0.64 * pace if settings.endpoint_ms is None else plain_s,
            guesses=True,
        )

    @staticmethod
    def for_listen(settings: TurnSettings) -> Timing:
        """Returns the timing of `listen`, which is patient because a transcript cannot be taken back.

        A pause that the user has set is never undercut.
        """
        pace = PACES[settings.pace]
        plain_s, long_s = _plain_and_long_waits(settings, default_s=1.2)
        return Timing(
            complete_s=plain_s if settings.endpoint_ms else 0.7 * pace,
            plain_s=plain_s,
            long_s=long_s,
            transcribe_s=0.2,
            dictation_extra_s=0.55 * pace,
        )

    def window(self, complete: float, tone: float | None, talked_s: float, has_rules: bool) -> tuple[float, str]:
        """Returns the seconds of quiet to wait for, and the name of the reason.

        `complete` and `tone` are the probabilities that the turn is finished, by its words and by its sound.
        `has_rules` says whether the word judge knows the language.
        """
        extra_s = self._extra_s(talked_s, SHORT_TURN_S)
        if complete <= SURELY_NOT:
            return max(self.long_s, self.plain_s + extra_s), "long pause"

        sounds_unfinished = tone is not None and tone < SOUNDS_UNFINISHED
        complete_enough = LIKELY_COMPLETE if self.guesses else SURELY_COMPLETE
        if complete >= complete_enough and not sounds_unfinished:
            return self.complete_s + self._extra_s(talked_s, SHORT_REQUEST_S), "complete"

        sounds_complete = tone is not None and tone > SOUNDS_COMPLETE and self.guesses and has_rules
        if EVEN_ODDS <= complete < SURELY_COMPLETE and sounds_complete:
            # Not the shortest: a reason often sounds finished at the comma before its request.
            return (self.complete_s + self.plain_s) / 2 + extra_s, "tone"
        if complete < EVEN_ODDS or (complete < SURELY_COMPLETE and sounds_unfinished):
            return min(DOUBTFUL_WAIT_FACTOR * self.plain_s, self.long_s) + extra_s, "pause"
        if has_rules and talked_s < SHORT_TURN_S and not sounds_unfinished:
            return min(self.plain_s, self.short_turn_wait_s) + extra_s, "pause"
        return self.plain_s + extra_s, "pause"

    def _extra_s(self, talked_s: float, from_s: float) -> float:
        """Returns the extra wait, which grows from nothing after `from_s` of talk to its whole at `DICTATION_S`."""
        share = (talked_s - from_s) / (DICTATION_S - from_s)
        return self.dictation_extra_s * min(max(share, 0), 1)


def _plain_and_long_waits(settings: TurnSettings, default_s: float) -> tuple[float, float]:
    """Returns the two waits in seconds, at the user's pace."""
    if settings.endpoint_ms is None:
        plain_s = default_s
    elif settings.endpoint_ms == 0:
        plain_s = LONG_WAIT_S
    else:
        plain_s = settings.endpoint_ms / 1000
    pace = PACES[settings.pace]
    return plain_s * pace, max(LONG_WAIT_S, plain_s) * pace
