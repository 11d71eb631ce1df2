"""Decides when the open utterance is transcribed: once in each pause, and at intervals while the voice goes on."""

from talk.turn.state import SHORTEST_WORD_S, Utterance
from talk.turn.timing import Timing

OVERHEARD_PARTIAL_S = 1.0
OVERHEARD_TRANSCRIBE_S = 0.2


def is_transcript_due(utterance: Utterance, timing: Timing, now: float, is_over_reply: bool) -> bool:
    if utterance.voice_s < SHORTEST_WORD_S:
        return False
    if has_paused(utterance, timing, now):
        return utterance.transcript_asked_at <= utterance.last_voice_at
    if utterance.quiet_s(now) or utterance.awaits_transcript:
        return False
    interval_s = timing.held_partial_s if is_over_reply else timing.partial_s
    if utterance.is_overheard:
        interval_s = OVERHEARD_PARTIAL_S
    return now - utterance.transcript_asked_at >= interval_s


def has_paused(utterance: Utterance, timing: Timing, now: float) -> bool:
    least_s = OVERHEARD_TRANSCRIBE_S if utterance.is_overheard else timing.transcribe_s
    return utterance.quiet_s(now) >= least_s


def is_lost(utterance: Utterance, timing: Timing, now: float) -> bool:
    """Returns whether to give up on an utterance that the recognizer has failed on.

    That is not before the user has finished, so that all of it is kept. Until then each pause is another try.
    """
    is_over = utterance.is_sent or utterance.quiet_s(now) >= timing.plain_s
    was_tried = utterance.transcript_asked_at > utterance.last_voice_at and not utterance.awaits_transcript
    return utterance.has_failed and is_over and was_tried
