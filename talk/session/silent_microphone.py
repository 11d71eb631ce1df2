"""Tells a microphone that is muted in the system from a quiet room. Only the first gives exact zeros.

But so does a headset with a noise gate, so what has been learnt of each microphone is kept as empty files.
"""

import math
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from talk.audio.device.microphone_start import LONGEST_START_S
from talk.audio.samples import Samples
from talk.fs import private_folder
from talk.paths import user_folder

SUSPECT_S = 0.5  # of zeros
WORKS_AFTER_S = 1.0  # from its opening, if it has given sound
UNANSWERED_S = 4.0  # of zeros after a question, after which the user is warned
GATE_CLOSED_S = 0.25
NO_GATE_S = 10.0  # of sound while nobody speaks

Trait = Literal["works", "has gate"]


class SilenceDetector:
    """Watches one microphone, from its opening."""

    def __init__(self, is_turned_off: Callable[[], bool] = lambda: False) -> None:
        """`is_turned_off` asks the system, whose word overrules what has been learnt. It is seldom called."""
        self._is_turned_off = is_turned_off
        self._open_s = 0.0
        self._zeros_s = 0.0  # since its last sound
        self._has_come_out_of_zeros = False
        self._spoke_at_s = 0.0
        self._asked_at_s: float | None = None
        self._has_warned = False
        self._is_first_look_over = False
        self._noted: dict[Trait, bool] = {}

    @property
    def silent_s(self) -> float:
        """For how long it has given only zeros: infinite if it has given nothing else, and 0 if only briefly."""
        if self._zeros_s < SUSPECT_S:
            return 0.0
        return math.inf if self._zeros_s >= self._open_s else self._zeros_s

    def hear(self, samples: Samples, rate: int) -> None:
        seconds = len(samples) / rate
        self._open_s += seconds
        if samples.any():
            self._has_come_out_of_zeros |= self._zeros_s >= GATE_CLOSED_S
            self._zeros_s = 0.0
            self._has_warned = False
        else:
            self._zeros_s += seconds

    def expect_answer(self) -> None:
        self._asked_at_s = self._open_s

    def is_behind_gate(self, microphone: str) -> bool:
        """Whether it has just begun to give zeros, and is known to do that until somebody speaks."""
        return 0 < self._zeros_s < LONGEST_START_S and _has(microphone, "has gate")

    def should_warn(self, microphone: str, user_talks: bool) -> bool:
        """Called often. It is true at most once for each stretch of zeros."""
        self._learn(microphone, user_talks)
        if user_talks:
            self._asked_at_s = None
        warns = self._has_opened_silent(microphone) or self._leaves_question_unanswered(microphone)
        if not warns or self._has_warned:
            return False
        self._has_warned = True
        return True

    def _has_opened_silent(self, microphone: str) -> bool:
        if self._is_first_look_over or self._open_s < LONGEST_START_S:
            return False
        self._is_first_look_over = True
        return self.silent_s == math.inf and (not _has(microphone, "works") or self._is_turned_off())

    def _leaves_question_unanswered(self, microphone: str) -> bool:
        if self._asked_at_s is None or min(self._zeros_s, self._open_s - self._asked_at_s) < UNANSWERED_S:
            return False
        self._asked_at_s = None
        return not _has(microphone, "has gate") or self._is_turned_off()

    def _learn(self, microphone: str, user_talks: bool) -> None:
        if self._open_s >= WORKS_AFTER_S and self.silent_s != math.inf:
            self._note(microphone, "works", True)
        # A gate opens for speech, and closes again in its pauses.
        if user_talks and self._has_come_out_of_zeros and self._zeros_s >= GATE_CLOSED_S:
            self._note(microphone, "has gate", True)
        if user_talks or self._zeros_s:
            self._spoke_at_s = self._open_s
        elif self._open_s - self._spoke_at_s >= NO_GATE_S:
            self._has_come_out_of_zeros = False
            self._note(microphone, "has gate", False)

    def _note(self, microphone: str, trait: Trait, has_it: bool) -> None:
        if self._noted.get(trait) == has_it:
            return
        self._noted[trait] = has_it
        path = _path(microphone, trait)
        with suppress(OSError):
            if has_it:
                private_folder(path.parent)
                path.touch()
            else:
                path.unlink()


def _has(microphone: str, trait: Trait) -> bool:
    return _path(microphone, trait).exists()


def _path(microphone: str, trait: Trait) -> Path:
    checksum = zlib.crc32(microphone.encode(errors="replace"))
    return user_folder("state") / "microphones" / f"{checksum:08x}{'.gate' if trait == 'has gate' else ''}"
