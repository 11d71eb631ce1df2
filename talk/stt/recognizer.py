"""What every recognizer does, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from talk.cancel import Cancel
from talk.models.engine import Engine
from talk.models.store import Model
from talk.settings.engines import RecognizerSettings, TermSettings
from talk.turn.voice_profile import Embedding, Thresholds

if TYPE_CHECKING:  # listing the models needs no numpy
    from talk.audio.samples import Samples


class TimeSpan(NamedTuple):
    """A stretch of some audio, in seconds."""

    start: float
    end: float


@dataclass(frozen=True)
class Transcript:
    """The text that a recognizer heard, with whatever else its engine can tell about it."""

    text: str = ""
    confidence: float = 1.0  # the geometric mean of the tokens' probabilities
    tokens: tuple[int, ...] = ()
    sentence_end: float | None = None  # where the engine tells, the probability that the last word ended a sentence
    language: str = ""  # where the engine tells
    is_language_fixed: bool = False  # in a draft: write in its language, without asking whether the speech is in it
    # Where the engine tells, about how many seconds into the audio each word, or part of one, was heard.
    token_times: tuple[float, ...] = ()
    seeks_foreign_spans: bool = False  # in a draft: take the time to fill in the next field
    foreign_spans: tuple[TimeSpan, ...] = ()  # where the engine tells, stretches that sound like another language
    names: tuple[str, ...] = ()  # in a draft: what a server may be told to expect, besides its terms


class Decoding(NamedTuple):
    """A transcript, with whatever its engine has for weighing other readings of the same audio."""

    transcript: Transcript
    scores: Sequence[float] = ()  # for each character of the text, the log probability of a token that starts there
    # Gives the log probabilities of some readings, from a hint, the readings and whether they run to the speech's end.
    score_readings: Callable[[str, Sequence[str], bool], list[float]] | None = None
    takes_hints: bool = True

    @property
    def can_be_prompted(self) -> bool:
        """Tells whether the engine can be taught a phrase as it weighs readings."""
        return self.score_readings is not None and self.takes_hints

    def weigh(self, phrase: str, readings: Sequence[str]) -> list[float]:
        """Returns the log probability of each reading, with the phrase as the prompt.

        The first reading is the transcript or its start. The others cover the same speech, with the phrase put in.
        """
        assert self.score_readings
        return self.score_readings(f"{phrase}.", readings, readings[0] == self.transcript.text)


class RecognitionStream(Protocol):
    """One utterance of any length, recognized as it arrives."""

    def add(self, audio: Samples) -> None: ...

    def words(self, final: bool, cancel: Cancel) -> Transcript:
        """Returns the words so far. Unless `final`, they come at once and may lag behind the audio."""

    def close(self) -> None: ...


class Recognizer(Engine, ABC):
    """Turns speech into text."""

    @abstractmethod
    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        """Transcribes at most 30 s of 16 kHz speech. `draft`, an earlier result for the same speech, saves time."""

    def decode(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Decoding:
        """Transcribes, and keeps the means to weigh other readings if the engine has them."""
        return Decoding(self.transcribe(audio, draft, cancel))

    def has_word(self, word: str) -> bool | None:
        """Tells whether the word is common enough to have a token to itself, or None if that says nothing here."""
        return None

    def open_stream(self) -> RecognitionStream | None:
        """Begins an utterance, if the engine can recognize speech while it arrives."""
        return None

    def with_terms(self, settings: TermSettings) -> Recognizer:
        """Returns the same model biased towards one command's terms and the lexicon."""
        from talk.stt.terms.biasing import biased
        from talk.stt.terms.sources import gather

        return biased(self, gather(settings), settings)

    def after(self, reply: str) -> Recognizer:
        """Returns the same model biased towards the names in the agent's last reply, as that was written.

        It is cheap to call again with the same reply.
        """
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
    """Judges by the sound alone whether the user has finished."""

    def completeness(self, audio: Samples) -> float:
        """Returns how finished the end of this 16 kHz speech sounds, from 0 to 1."""


class SpeakerEncoder(Protocol):
    """Tells voices apart."""

    thresholds: Thresholds

    def embed(self, audio: Samples) -> Embedding:
        """Returns a vector of unit length for the voice in this 16 kHz speech."""
