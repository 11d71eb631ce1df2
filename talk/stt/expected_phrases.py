"""Hears the spoken controls and the wake phrase better than a recognizer does that has no reason to expect them.

A word or two has no context, so "Jarvis" comes out as "job is". Where a transcript sounds somewhat like such a phrase,
the recognizer is prompted with the phrase and asked to choose.
"""

from collections.abc import Iterator
from copy import replace

from talk.audio.samples import RATE, Samples
from talk.cancel import Cancel
from talk.settings.turn import TurnSettings
from talk.stt.recognizer import RecognitionStream, Recognizer, Transcript
from talk.text.control_words import CONTROLS, halts, plain
from talk.text.phonetics import likeness
from talk.text.spoken_controls import spoken_controls
from talk.text.wake_phrase import after_wake_phrase
from talk.text.words import WORD

LONGEST_CONTROL_S = 2.5  # with the silence around it
LEAST_CONTROL_LIKENESS = 0.7
LEAST_WAKE_LIKENESS = 0.6
LEAST_LOG_ODDS = 3.0  # a prompt alone does about this much for a word that was not said
MOST_READING_CHARACTERS = 60  # of a longer transcript, the rest says nothing about its start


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
        for phrase, text in self._guesses(heard.text, is_short=len(audio) / RATE <= LONGEST_CONTROL_S):
            is_whole = len(heard.text) <= MOST_READING_CHARACTERS
            readings = [heard.text, text] if is_whole else _without_shared_end(heard.text, text)
            heard_score, score = decoding.score_readings(f"{phrase}.", readings, is_whole)
            if score - heard_score >= LEAST_LOG_ODDS:
                return replace(heard, text=text)
        return heard

    def _guesses(self, text: str, is_short: bool) -> Iterator[tuple[str, str]]:
        """Yields each phrase that the text may have missed, with the text as it would then be."""
        wake_phrase = self._settings.wake_phrase
        if not WORD.search(text) or halts(text):  # "Quiet" must not become "Quieter"
            return
        if wake_phrase and after_wake_phrase(text, wake_phrase) is None:
            rest = after_wake_phrase(text, wake_phrase, LEAST_WAKE_LIKENESS)
            if rest is not None:
                yield _capitalized(wake_phrase), f"{_capitalized(wake_phrase)}. {rest}".strip()
        if is_short and not self._controls.find(text):
            own = self._settings.control_phrases
            usual = [(name, phrases[0]) for name, phrases in CONTROLS.items()]
            # Only a keyboard can undo a wrong "mute".
            phrases = [phrase for name, phrase in [*usual, *own] if name != "mute"]
            phrase = max(phrases, key=lambda each: likeness(plain(text), plain(each)))
            if likeness(plain(text), plain(phrase)) >= LEAST_CONTROL_LIKENESS:
                mark = "?" if phrase.startswith("wh") else "."
                yield _capitalized(phrase), f"{_capitalized(phrase)}{mark}"


def _capitalized(phrase: str) -> str:
    return phrase[0].upper() + phrase[1:]


def _without_shared_end(one: str, other: str) -> list[str]:
    """Cuts as many words off the end of both texts as leaves the first one short."""
    excess = len(one[MOST_READING_CHARACTERS:].split())
    return [" ".join(text.split()[:-excess]) for text in (one, other)]
