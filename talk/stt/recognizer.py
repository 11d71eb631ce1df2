"""What every recognizer does, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.models.engine import Engine
from talk.models.store import Model
from talk.settings.engines import RecognizerSettings, TermSettings


@dataclass(frozen=True)
class Transcript:
    text: str = ""
    confidence: float = 1.0  # the geometric mean of the tokens' probabilities
    tokens: tuple[int, ...] = ()
    # The text with other last words that it may have had, and the probability of each.
    alternatives: tuple[tuple[str, float], ...] = ()
    language: str = ""  # where the engine tells
    token_times: tuple[float, ...] = ()  # likewise: about how many seconds in each word, or part of one, was heard


class RecognitionStream(Protocol):
    """One utterance of any length, recognized as it arrives."""

    def add(self, audio: Samples) -> None: ...

    def words(self, final: bool, cancel: Cancel) -> Transcript:
        """So far. Unless `final`, they come at once and may lag behind the audio."""

    def close(self) -> None: ...


class Recognizer(Engine, ABC):
    @abstractmethod
    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        """The words in at most 30 s of 16 kHz speech. `draft`, an earlier result for the same speech, saves time."""

    def open_stream(self) -> RecognitionStream | None:
        """For an engine that can recognize speech while it arrives."""
        return None

    def with_terms(self, settings: TermSettings) -> Recognizer:
        """The same model, leaning towards one command's terms, if the engine can do that."""
        return self


class RecognizerInputs(NamedTuple):
    """What a recognizer is made from, besides its settings."""

    folders: Sequence[Path] = ()  # one for each of its models
    terms: tuple[str, ...] = ()  # the project's terms that a server may be sent
    is_for_files: bool = False  # so accuracy matters more than delay


class RecognizerEngine[S: RecognizerSettings](NamedTuple):
    """What each recognizer's module offers the registry."""

    settings: type[S]
    create: Callable[[S, RecognizerInputs], Recognizer]
    models: Callable[[S], list[Model]] = lambda settings: []


class TurnDetector(Protocol):
    def completeness(self, audio: Samples) -> float:
        """How finished the end of this 16 kHz speech sounds, from 0 to 1."""
