"""Hears the spoken controls and the wake phrase better than a recognizer does that has no reason to expect them.

A word or two has no context, so "Jarvis" comes out as "job is". Where a transcript sounds somewhat like such a phrase,
the recognizer is prompted with the phrase and asked to choose.
"""

import math
from collections.abc import Iterator
from copy import replace
from itertools import islice
from typing import NamedTuple

from talk.audio.samples import RATE, Samples
from talk.cancel import Cancel
from talk.settings.turn import TurnSettings
from talk.stt.recognizer import RecognitionStream, Recognizer, Transcript
from talk.stt.terms.dictionary import real_words
from talk.text.control_words import CONTROLS, PLAYBACK_CONTROLS, halts, plain
from talk.text.phonetics import likeness
from talk.text.spoken_controls import spoken_controls
from talk.text.wake_phrase import after_wake_phrase
from talk.text.words import WORD, words

LONGEST_CONTROL_S = 2.5  # with the silence around it
LEAST_CONTROL_SCORE = -2.5  # a log probability. Against a garbled transcript, any phrase has good odds
MOST_READING_CHARACTERS = 60  # of a longer transcript, the rest says nothing about its start


class _Thresholds(NamedTuple):
    """What a phrase needs to take a transcript's place. A prompt alone does a little for a word that was not said."""

    likeness: float  # in sound
    log_odds: float


WAKE_THRESHOLDS = _Thresholds(0.6, 3.0)
CONTROL_THRESHOLDS = _Thresholds(0.7, 3.0)
MISSPELLING_THRESHOLDS = _Thresholds(0.8, 0.0)  # where the transcript is no real word
NEAR_MISS_THRESHOLDS = _Thresholds(0.85, 0.0)  # for a phrase of several words, which few others come near
PLAYBACK_THRESHOLDS = _Thresholds(0.5, 1.0)  # over a reply these are likely, and a wrong one costs little
MOST_CONTROL_GUESSES = 2


class _PhraseGuess(NamedTuple):
    """A phrase that the transcript may have missed."""

    phrase: str
    text: str  # the transcript as it would then be
    least_log_odds: float
    least_score: float = -math.inf


class ExpectingRecognizer(Recognizer):
    """Wraps a recognizer for live speech."""

    def __init__(self, recognizer: Recognizer, settings: TurnSettings, is_over_reply: bool = False) -> None:
        self._recognizer = recognizer
        self._settings = settings
        self._is_over_reply = is_over_reply
        self._controls = spoken_controls(settings.control_phrases)

    def open_stream(self) -> RecognitionStream | None:
        return self._recognizer.open_stream()

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        decoding = self._recognizer.decode(audio, draft, cancel)
        heard = decoding.transcript
        if not decoding.can_be_prompted:
            return heard
        if not WORD.search(heard.text) or halts(heard.text):  # "Quiet" must not become "Quieter"
            return heard
        guesses = list(self._wake_phrase_guesses(heard.text))
        if len(audio) / RATE <= LONGEST_CONTROL_S:
            guesses += islice(self._control_guesses(heard.text), MOST_CONTROL_GUESSES)
        for guess in guesses:
            heard_score, score = decoding.weigh(guess.phrase, _shortened(heard.text, guess.text))
            if score - heard_score >= guess.least_log_odds and score >= guess.least_score:
                return replace(heard, text=guess.text)
        return heard

    def _wake_phrase_guesses(self, text: str) -> Iterator[_PhraseGuess]:
        wake_phrase = self._settings.wake_phrase
        if after_wake_phrase(text, wake_phrase) is not None:
            return
        rest = after_wake_phrase(text, wake_phrase, WAKE_THRESHOLDS.likeness)
        if rest is not None:
            phrase = _capitalized(wake_phrase)
            yield _PhraseGuess(phrase, f"{phrase}. {rest}".strip(), WAKE_THRESHOLDS.log_odds)

    def _control_guesses(self, text: str) -> Iterator[_PhraseGuess]:
        """Yields the nearest in sound first. "Mute" is never one, as only a keyboard can undo it."""
        if self._controls.find(text):
            return
        usual = [(name, phrases[0]) for name, phrases in CONTROLS.items()]
        known = [(name, phrase) for name, phrase in [*usual, *self._settings.control_phrases] if name != "mute"]
        said = plain(text)
        scored = [(likeness(said, plain(phrase)), name, phrase) for name, phrase in known]
        for closeness, name, phrase in sorted(scored, reverse=True):
            thresholds = self._thresholds_for(name, phrase, text, closeness)
            if closeness >= thresholds.likeness:
                written = _capitalized(phrase)
                mark = "?" if phrase.startswith("wh") else "."
                yield _PhraseGuess(written, f"{written}{mark}", thresholds.log_odds, LEAST_CONTROL_SCORE)

    def _thresholds_for(self, name: str, phrase: str, text: str, closeness: float) -> _Thresholds:
        """Returns what this control's phrase needs in order to replace the text."""
        if closeness >= MISSPELLING_THRESHOLDS.likeness and _has_unknown_word(text):
            return MISSPELLING_THRESHOLDS
        if closeness >= NEAR_MISS_THRESHOLDS.likeness and " " in phrase:
            return NEAR_MISS_THRESHOLDS
        if self._is_over_reply and name in PLAYBACK_CONTROLS:
            return PLAYBACK_THRESHOLDS
        return CONTROL_THRESHOLDS


def _has_unknown_word(text: str) -> bool:
    return not all(map(real_words("en").count, words(text)))


def _capitalized(phrase: str) -> str:
    return phrase[0].upper() + phrase[1:]


def _shortened(heard: str, guessed: str) -> list[str]:
    """Returns both texts. If the first is long, as many words are cut off the end of each as leaves it short."""
    excess = len(heard[MOST_READING_CHARACTERS:].split())
    if not excess:
        return [heard, guessed]
    return [" ".join(text.split()[:-excess]) for text in (heard, guessed)]
