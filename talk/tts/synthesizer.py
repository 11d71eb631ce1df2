"""What every voice engine does, what it is given and what it returns."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from talk.cancel import NEVER, Cancel
from talk.models.engine import Engine
from talk.models.store import Model
from talk.settings.engines import VoiceSettings
from talk.text.speech_tags import SpeechTag
from talk.tts.voices import VoiceInfo

if TYPE_CHECKING:  # listing the models needs no numpy
    from talk.audio.samples import Samples

NEVER_DUE = math.inf  # the `due_s` of speech that nobody is waiting to hear


@dataclass(eq=False)
class ClauseBreak:
    """A place where a clause was cut because the rest was still being written. The chunks on both sides share it."""

    next_word: str  # as far as it was written
    # What each stage of synthesis keeps, under a key of its own, to go on after the break with no audible edge.
    carried: dict[object, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Delivery:
    """How a text is to be said. An engine follows what it can, and reads none of it aloud."""

    language: str = ""
    tags: tuple[SpeechTag, ...] = ()
    due_s: float = 0.0  # until it is to sound
    cancel: Cancel = NEVER
    # The breaks at the text's start and end, if it is only a part of a clause that was begun early.
    joined_before: ClauseBreak | None = None
    joined_after: ClauseBreak | None = None


PLAIN = Delivery()


@dataclass(frozen=True)
class Speech:
    """A chunk of synthesized audio."""

    samples: Samples
    word_starts: tuple[float, ...] = ()  # seconds into this chunk, one for each word of `text.split()` that starts here


class Synthesizer(Engine, ABC):
    """A loaded or connected voice, which turns text into mono audio at `rate`."""

    rate: int
    speed = 1.0
    language = ""  # the only one that it speaks, if so
    is_remote = False
    # For an engine with a quota of requests: the chunks after the first share a request, up to this length.
    gathers_characters = 0

    @abstractmethod
    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        """Returns the speech for one sentence or clause, in chunks, with no silence before it."""

    def lookahead(self) -> int:
        """Returns how many more texts it takes on while it works on one. Each is begun as soon as it is given."""
        return 0

    def voice_name(self) -> str:
        """Returns the name of the voice, if the engine has looked that up."""
        return ""


class VoiceEngine[S: VoiceSettings](NamedTuple):
    """What each voice engine's module offers the registry."""

    settings: type[S]
    create: Callable[[S, Sequence[Path]], Synthesizer]  # it gets a folder for each of its models
    voices: Sequence[VoiceInfo] = (VoiceInfo("default", ""),)
    models: Callable[[S], list[Model]] = lambda settings: []
    account_voices: Callable[[S], Sequence[VoiceInfo]] | None = None  # asks the provider, and so needs the key
