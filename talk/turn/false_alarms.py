"""Tells when an utterance is no turn: it is a noise, the reply's own echo, or a murmur of agreement."""

from collections import deque

from talk.text.words import words
from talk.turn import events as e
from talk.turn.barge_in import echo_share, is_backchannel, is_noise, opens_with_command
from talk.turn.state import Utterance

SURELY_USER_S = 0.12  # of voice at times when no echo can arrive
ECHO_REACH_S = 0.6  # from the start of a short word to the start of its echo
CLEAR_OVER_ECHO_CONFIDENCE = 0.5
MOST_GARBLED_ECHO_WORDS = 2
REMEMBERED_WORDS = 12  # of the reply, to know their echo by
ECHO_SHARE = 0.6


class FalseAlarms:
    """Remembers the last words that talk has said, to know their echo by."""

    def __init__(self) -> None:
        self._spoken: deque[tuple[float, str]] = deque(maxlen=REMEMBERED_WORDS)  # each word after its time

    def note_spoken(self, written: str, now: float) -> None:
        self._spoken.extend((now, word) for word in words(written))

    def reason(self, utterance: Utterance) -> e.DiscardReason | None:
        """Returns why the utterance is no turn, on what is known so far, or None if it may be one."""
        heard = utterance.words
        if not heard or is_noise(heard.text, heard.confidence, utterance.peak):
            return e.DiscardReason.NOISE
        if utterance.clear_voice_s < SURELY_USER_S and self._is_echo(utterance, heard):
            return e.DiscardReason.ECHO
        if utterance.is_over_statement and is_backchannel(heard.text):
            return e.DiscardReason.BACKCHANNEL
        return None

    def _is_echo(self, utterance: Utterance, heard: e.Words) -> bool:
        """Returns whether words that were all said while an echo could arrive are the reply's own."""
        is_command = bool(utterance.control) or opens_with_command(heard.text)
        if utterance.follows_reply or is_command or is_backchannel(heard.text):
            # An answer, a control, a "no" or a "yes" matters too much to be dropped for any but the very latest words.
            latest = [word for at, word in self._spoken if at >= utterance.began_at - ECHO_REACH_S]
            return echo_share(heard.text, latest) >= ECHO_SHARE
        # What the canceller leaves of a word is often misheard as another, but seldom with confidence.
        if len(words(heard.text)) <= MOST_GARBLED_ECHO_WORDS and heard.confidence < CLEAR_OVER_ECHO_CONFIDENCE:
            return True
        return echo_share(heard.text, [word for _, word in self._spoken]) >= ECHO_SHARE
