"""What every recognizer does, and what it returns."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from talk.audio.samples import Samples
from talk.cancel import Cancel


@dataclass(frozen=True)
class Transcript:
    text: str = ""
    confidence: float = 1.0  # the geometric mean of the tokens' probabilities
    tokens: tuple[int, ...] = ()
    alternatives: tuple[
        tuple[str, float], ...
    ] = ()  # the text with other last words that it may have had, and their odds
    language: str = ""  # where the engine tells
    token_times: tuple[float, ...] = ()  # likewise: about how many seconds in each word, or part of one, was heard


class Recognizer(Protocol):
    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        """The words in at most 30 s of 16 kHz speech. `draft`, an earlier result for the same speech, saves time."""


class RecognitionStream(Protocol):
    """One utterance of any length, recognized as it arrives."""

    def add(self, audio: Samples) -> None: ...

    def words(self, final: bool, cancel: Cancel) -> Transcript:
        """So far. Unless `final`, they come at once and may lag behind the audio."""

    def close(self) -> None: ...


@runtime_checkable
class LiveRecognizer(Recognizer, Protocol):
    def follow(self) -> RecognitionStream | None: ...


class TurnDetector(Protocol):
    def completeness(self, audio: Samples) -> float:
        """How finished the end of this 16 kHz speech sounds, from 0 to 1."""
