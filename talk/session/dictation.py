"""Speech of any length, transcribed as it grows. Whatever lies far enough back is settled, and its audio let go."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

import numpy as np

from talk.audio.ear import Heard
from talk.audio.samples import FRAME_S, Samples, rms, silence
from talk.engines.protocols import Cancel, Recognized, Recognizer
from talk.turn.events import Words
from talk.turn.overlap import is_noise

LEAD_FRAMES = 14  # kept from before the detector notices speech
TRAIL_FRAMES = 26  # and after; the middle of a longer silence is left out
LONGEST_FRAMES = round(24 / FRAME_S)
# Cut well short of that: on a run of similar sentences, Whisper skips one now and then in a longer window.
CUT_FROM, CUT_TO = round(11 / FRAME_S), round(17 / FRAME_S)
PAUSE_FRAMES = 9


class Dictation:
    """`add` belongs to the session's thread and the rest to the recognizer's."""

    def __init__(self, lead: Iterable[Heard] = ()) -> None:
        self._arrived = deque(lead)
        self._waiting: deque[Heard] = deque(maxlen=LEAD_FRAMES)
        self._frames: list[Heard] = []
        self._trail = 0
        self._upto = 0.0
        self._settled = ""
        self._draft = Recognized()

    def add(self, frame: Heard) -> None:
        self._arrived.append(frame)

    def audio(self) -> Samples:
        return _joined(self._frames)

    def transcribe(self, recognizer: Recognizer, cancel: Cancel) -> Words:
        self.settle(recognizer, cancel)
        if not any(frame.voiced for frame in self._frames):
            return Words(self._settled, self._upto)
        self._draft = latest = recognizer.transcribe(self.audio(), self._draft, cancel)
        if self._settled:
            return Words(self._extended(latest, self._frames), self._upto, rivals=latest.rivals)
        return Words(latest.text, self._upto, latest.confidence, latest.rivals)

    def final_text(self, recognizer: Recognizer, cancel: Cancel) -> str:
        """All of it, or nothing if it was only a noise."""
        self.settle(recognizer, cancel)
        if not any(frame.voiced for frame in self._frames):
            return self._settled
        return self._extended(recognizer.transcribe(self.audio(), self._draft, cancel), self._frames)

    def settle(self, recognizer: Recognizer, cancel: Cancel) -> None:
        while self._arrived:
            self._keep(self._arrived.popleft())
        while len(self._frames) > LONGEST_FRAMES:
            head = self._frames[: CUT_FROM + _best_pause(self._frames[CUT_FROM:CUT_TO])]
            self._settled = self._extended(recognizer.transcribe(_joined(head), self._draft, cancel), head)
            self._frames, self._draft = self._frames[len(head) :], Recognized()

    def _keep(self, frame: Heard) -> None:
        self._upto = frame.at
        self._trail = TRAIL_FRAMES if frame.voiced else self._trail - 1
        if self._trail < 0 or not (self._frames or frame.voiced):
            self._waiting.append(frame)
        else:
            self._frames += [*self._waiting, frame]
            self._waiting.clear()

    def _extended(self, heard: Recognized, frames: list[Heard]) -> str:
        noise = is_noise(heard.text, heard.confidence, max(frame.probability for frame in frames))
        return self._settled if noise else f"{self._settled} {heard.text}".strip()


def _joined(frames: list[Heard]) -> Samples:
    return np.concatenate([silence(), *(frame.audio for frame in frames)])


def _best_pause(frames: list[Heard]) -> int:
    """The middle of the quietest stretch."""
    busy = np.convolve([frame.voiced + 10 * rms(frame.audio) for frame in frames], np.ones(PAUSE_FRAMES), "valid")
    return int(busy.argmin()) + PAUSE_FRAMES // 2
