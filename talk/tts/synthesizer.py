"""What every voice engine does, what it is given and what it returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from talk.audio.samples import Samples
from talk.cancel import NEVER, Cancel
from talk.text.speech_tags import SpeechTag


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


class Synthesizer(Protocol):
    """It may also have `speed`, and `ahead`: how many more texts it takes on meanwhile, each begun when it is given."""

    rate: int

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        """One sentence or clause, in chunks, with no silence before it."""
