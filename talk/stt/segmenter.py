"""Speech of any length, less its long silences, cut at pauses into pieces that a recognizer can take."""

from collections import deque
from typing import NamedTuple

import numpy as np

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import FRAME_S, rms

LEAD_FRAMES = 14  # kept from before the detector notices speech
TRAIL_FRAMES = 26  # and after; the middle of a longer silence is left out
PAUSE_FRAMES = 9


class SegmentLengths(NamedTuple):
    earliest_s: float
    latest_s: float
    due_s: float  # of speech, at which it is cut


class Segmenter:
    def __init__(self, cuts: SegmentLengths) -> None:
        self.shortest, self._longest, self._due = (round(seconds / FRAME_S) for seconds in cuts)
        self.frames: list[AudioFrame] = []
        self._waiting: deque[AudioFrame] = deque(maxlen=LEAD_FRAMES)
        self._trail = 0

    @property
    def is_due(self) -> bool:
        return len(self.frames) > self._due

    @property
    def has_voice(self) -> bool:
        return any(frame.voiced for frame in self.frames)

    def add(self, frame: AudioFrame) -> None:
        self._trail = TRAIL_FRAMES if frame.voiced else self._trail - 1
        if self._trail < 0 or not (self.frames or frame.voiced):
            self._waiting.append(frame)
        else:
            self.frames += [*self._waiting, frame]
            self._waiting.clear()

    def first(self) -> list[AudioFrame]:
        """Up to the middle of the quietest stretch at which it may be cut."""
        busy = [frame.voiced + 10 * rms(frame.audio) for frame in self.frames[self.shortest : self._longest]]
        quietest = int(np.convolve(busy, np.ones(PAUSE_FRAMES), "valid").argmin())
        return self.frames[: self.shortest + quietest + PAUSE_FRAMES // 2]

    def drop(self, count: int) -> None:
        self.frames = self.frames[count:]
