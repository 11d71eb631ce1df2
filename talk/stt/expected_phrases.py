"""Hears the spoken controls and the wake phrase better than a recognizer does that has no reason to expect them.

A word or two has no context, so "Jarvis" comes out as "job is". Where a transcript sounds somewhat like such a phrase,
the recognizer is prompted with the phrase and asked to choose.
"""

import math
from copy import replace
from typing import NamedTuple

from talk.audio.samples import RATE, Samples
from talk.cancel import Cancel
from talk.settings.turn import TurnSettings
from talk.stt.recognizer import RecognitionStream, Recognizer, Transcript
from talk.stt.terms.dictionary import real_words
from talk.text.control_words import CONTROLS, halts, plain
from talk.text.phonetics import likeness
from talk.text.spoken_controls import spoken_controls
from talk.text.wake_phrase import after_wake_phrase
from talk.text.words import WORD, words

LONGEST_CONTROL_S = 2.5  # with the silence around it
LEAST_CONTROL_LIKENESS = 0.5
LEAST_MISSPELLING_LIKENESS = 0.8
LEAST_WAKE_LIKENESS = 0.6
# The log odds that a phrase needs against what was heard. A prompt alone does a little for a word that was not said.
WAKE_LOG_ODDS = 3.0
CONTROL_LOG_ODDS = 2.0
MISSPELLING_LOG_ODDS = 0.0
LEAST_CONTROL_SCORE = -2.5  # a log probability. Against a garbled transcript, any phrase has good odds
MOST_READING_CHARACTERS = 60  # of a longer transcript, the rest says nothing about its start


class _Guess(NamedTuple):
    """A phrase that the transcript may have missed."""

    phrase: str
    text: str  # the transcript as it would then be
    least_log_odds: float
    least_score: float = -math.inf


class ExpectingRecognizer(Recognizer):
    """Wraps a recognizer for live speech."""

    def __init__(self, recognizer: Recognizer, settings: TurnSettings) -> None:
        self._recognizer = recognizer
        self._settings = settings
        self._controls = spoken_controls(settings.control_phrases)

    def open_stream(self) -> RecognitionStream | None:
        return self._recognizer.open_stream()

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        decoding = self._recognizer.decode(audio, draft, cancel)
        heard = decoding.transcript
        if not (decoding.score_readings and decoding.takes_hints):
            return heard
        if not WORD.search(heard.text) or halts(heard.text):  # "Quiet" must not become "Quieter"
            return heard
        guesses = [self._wake_phrase_guess(heard.text)]
        if len(audio) / RATE <= LONGEST_CONTROL_S:
            guesses.append(self._control_guess(heard.text))
        is_whole = len(heard.text) <= MOST_READING_CHARACTERS
        for guess in filter(None, guesses):
            readings = [heard.text, guess.text] if is_whole else _without_shared_end(heard.text, guess.text)
            heard_score, score = decoding.score_readings(f"{guess.phrase}.", readings, is_whole)
            if score - heard_score >= guess.least_log_odds and score >= guess.least_score:
                return replace(heard, text=guess.text)
        return heard

    def _wake_phrase_guess(self, text: str) -> _Guess | None:
        wake_phrase = self._settings.wake_phrase
        if not wake_phrase or after_wake_phrase(text, wake_phrase) is not None:
            return None
        rest = after_wake_phrase(text, wake_phrase, LEAST_WAKE_LIKENESS)
        if rest is None:
            return None
        phrase = _capitalized(wake_phrase)
        return _Guess(phrase, f"{phrase}. {rest}".strip(), WAKE_LOG_ODDS)

    def _control_guess(self, text: str) -> _Guess | None:
        if self._controls.find(text):
            return None
        usual = [(name, phrases[0]) for name, phrases in CONTROLS.items()]
        known = [*usual, *self._settings.control_phrases]
        closeness, name, phrase = max((likeness(plain(text), plain(phrase)), name, phrase) for name, phrase in known)
        is_misspelling = closeness >= LEAST_MISSPELLING_LIKENESS and _has_unknown_word(text)
        # Only a keyboard can undo a wrong "mute", so no real word is taken for it.
        if closeness < LEAST_CONTROL_LIKENESS or (name == "mute" and not is_misspelling):
            return None
        phrase = _capitalized(phrase)
        mark = "?" if phrase.startswith("Wh") else "."
        least_log_odds = MISSPELLING_LOG_ODDS if is_misspelling else CONTROL_LOG_ODDS
        return _Guess(phrase, f"{phrase}{mark}", least_log_odds, LEAST_CONTROL_SCORE)


def _has_unknown_word(text: str) -> bool:
    return not all(map(real_words("en").count, words(text)))


def _capitalized(phrase: str) -> str:
    return phrase[0].upper() + phrase[1:]


def _without_shared_end(one: str, other: str) -> list[str]:
    """Cuts as many words off the end of both texts as leaves the first one short."""
    excess = len(one[MOST_READING_CHARACTERS:].split())
    return [" ".join(text.split()[:-excess]) for text in (one, other)]
