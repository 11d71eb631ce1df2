"""What every voice engine does, what it is given and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from talk.audio.samples import Samples
from talk.cancel import NEVER, Cancel
from talk.models.engine import Engine
from talk.models.store import Model
from talk.settings.engines import VoiceSettings
from talk.text.speech_tags import SpeechTag
from talk.tts.voices import VoiceInfo


@dataclass(eq=False)
class ClauseBreak:
    """Where a clause was cut because the rest was still being written. The texts on both sides of it get the same."""

    next_word: str  # as far as it was written
    left: dict[object, Any] = field(default_factory=dict)  # by each stage, for itself, to go on in the same breath


@dataclass(frozen=True)
class Delivery:
    """How a text is to be said. An engine heeds what it can, and says none of it."""

    language: str = ""
    tags: tuple[SpeechTag, ...] = ()
    due_s: float = 0.0  # until it is to sound
    cancel: Cancel = NEVER
    joined_before: ClauseBreak | None = None
    joined_after: ClauseBreak | None = None


PLAIN = Delivery()


@dataclass(frozen=True)
class Speech:
    samples: Samples
    word_starts: tuple[float, ...] = ()  # seconds into this chunk, one for each word of `text.split()` that starts here


class Synthesizer(Engine, ABC):
    rate: int
    speed = 1.0
    language = ""  # the only one that it speaks, if so
    is_remote = False

    @abstractmethod
    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        """One sentence or clause, in chunks, with no silence before it."""

    def lookahead(self) -> int:
        """How many more texts it takes on while it works on one. Each is begun as soon as it is given."""
        return 0


class VoiceEngine[S: VoiceSettings](NamedTuple):
    """What each voice engine's module offers the registry."""

    settings: type[S]
    create: Callable[[S, Sequence[Path]], Synthesizer]  # it gets a folder for each of its models
    voices: Sequence[VoiceInfo] = (VoiceInfo("default", ""),)
    models: Callable[[S], list[Model]] = lambda settings: []
