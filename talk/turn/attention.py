"""Decides whether an utterance is meant for talk at all: not while it sleeps, nor without the wake phrase."""

import math

from talk.settings.turn import GOING_ON_S, TurnSettings
from talk.text.control_words import CLAIM, opens_with_stop
from talk.text.spoken_controls import spoken_controls
from talk.text.stop_phrases import split_stop
from talk.text.wake_phrase import after_wake_phrase
from talk.text.words import words

LONGEST_SLEEP_S = 7200
AFTER_WAKE_PHRASE_S = 8.0
QUESTION_STANDS_S = 30.0
CONTROLS_IN_SLEEP = ("wake", "mute")
CALL = "call"  # the control that the wake phrase alone is


class Attention:
    """Knows the controls, and what has happened lately that makes the next words count. Times are the policy's."""

    def __init__(self, settings: TurnSettings) -> None:
        self.controls = spoken_controls(settings.control_phrases)
        self._wake_phrase = settings.wake_phrase if words(settings.wake_phrase) else ""
        self._stop_phrases = settings.stop_phrases
        self._asleep_since: float | None = None
        self._expects_until = -math.inf  # an utterance that begins before then needs no wake phrase
        self._question = ""
        self._asked_at = -math.inf
        self._other_voice_at = -math.inf

    @property
    def is_asleep(self) -> bool:
        return self._asleep_since is not None

    def set_asleep(self, since: float | None) -> None:
        self._asleep_since = since

    def has_overslept(self, now: float) -> bool:
        return self._asleep_since is not None and now - self._asleep_since >= LONGEST_SLEEP_S

    def note_call(self, now: float) -> None:
        """The user has said the wake phrase alone, or woken it."""
        self._expects_until = now + AFTER_WAKE_PHRASE_S

    def note_turn(self, last_word_at: float) -> None:
        self._expects_until = last_word_at + GOING_ON_S
        self._other_voice_at = -math.inf
        self._question = ""

    def note_another_voice(self, last_voice_at: float) -> None:
        self._other_voice_at = last_voice_at

    def since_another_voice_s(self, now: float) -> float:
        return now - self._other_voice_at

    def note_reply(self, question: str, now: float) -> None:
        """A reply has ended. `question` is empty unless it has asked one."""
        self._question = question
        self._asked_at = now

    def question(self, now: float) -> str:
        """Returns the question that awaits its answer, or ""."""
        return self._question if now - self._asked_at < QUESTION_STANDS_S else ""

    def expects_speech(self, now: float, is_over_reply: bool) -> bool:
        """Returns whether an utterance that begins now counts, whatever its words."""
        if self.is_asleep:
            return False
        return not self._wake_phrase or is_over_reply or now < self._expects_until or bool(self.question(now))

    def admits(self, text: str, is_whole: bool) -> bool:
        """Returns whether an utterance that was not expected counts for these words."""
        if self.is_asleep:
            return False
        if not self._wake_phrase or after_wake_phrase(text, self._wake_phrase) is not None:
            return True
        # Half a word is easily misheard as "wait".
        return is_whole and (opens_with_stop(text) or split_stop(text, self._stop_phrases) == ("", True))

    def without_wake_phrase(self, text: str) -> str:
        rest = after_wake_phrase(text, self._wake_phrase) if self._wake_phrase else None
        return text if rest is None else rest

    def control(self, text: str, question: str, may_claim: bool) -> str | None:
        """Returns the name of the control that the text is, if that counts now.

        With nothing to claim, "that was me" is an ordinary answer.
        """
        said = self.without_wake_phrase(text)
        if self.is_asleep:
            name = self.controls.find(said)
            return name if name in CONTROLS_IN_SLEEP else None
        if text and not said:
            return CALL
        if split_stop(said, self._stop_phrases)[1]:  # the user may have chosen a control's words for that
            return None
        name = self.controls.find(said, question)
        return None if name == CLAIM and not may_claim else name
