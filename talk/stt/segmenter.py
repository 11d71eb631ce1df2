"""Speech of any length, less its long silences, cut at pauses into segments that a recognizer can take."""

from collections import deque
from typing import NamedTuple

import numpy as np

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import FRAME_S, Samples, rms, silence

LEAD_FRAMES = 14  # kept from before the detector notices speech
TRAIL_FRAMES = 26  # and after; the middle of a longer silence is left out
PAUSE_FRAMES = 9  # the length of the quiet stretch that is sought for a cut
LOUDNESS_WEIGHT = 10  # in that search, of a frame's RMS level against the detector's verdict


class SegmentLengths(NamedTuple):
    """The bounds on a segment's length, and how much speech must have gathered before one is cut off."""

    shortest_s: float
    longest_s: float
    due_s: float


class Segmenter:
    """Gathers frames of speech. Whenever it `is_due`, its owner takes the `first_segment` and drops those frames."""

    def __init__(self, lengths: SegmentLengths) -> None:
        self.shortest_frames = round(lengths.shortest_s / FRAME_S)
        self._longest_frames = round(lengths.longest_s / FRAME_S)
        self._due_frames = round(lengths.due_s / FRAME_S)
        self.frames: list[AudioFrame] = []
        self._lead: deque[AudioFrame] = deque(maxlen=LEAD_FRAMES)  # the latest silence, kept only if speech follows
        self._trail_frames_left = 0

    @property
    def is_due(self) -> bool:
        return len(self.frames) > self._due_frames

    @property
    def has_voice(self) -> bool:
        return any(frame.voiced for frame in self.frames)

    def add(self, frame: AudioFrame) -> None:
        """Keeps the frame if it is speech, or turns out to lie just before or after speech."""
        if frame.voiced:
            self._trail_frames_left = TRAIL_FRAMES
        else:
            self._trail_frames_left -= 1
        trails_speech = bool(self.frames) and self._trail_frames_left >= 0
        if frame.voiced or trails_speech:
            self.frames += [*self._lead, frame]
            self._lead.clear()
        else:
            self._lead.append(frame)

    def first_segment(self) -> list[AudioFrame]:
        """Returns the frames up to the middle of the quietest stretch at which they may be cut."""
        return self.frames[: quietest_cut(self.frames, self.shortest_frames, self._longest_frames)]

    def drop(self, count: int) -> None:
        """Forgets the first so many frames."""
        self.frames = self.frames[count:]


def quietest_cut(frames: list[AudioFrame], first: int, last: int) -> int:
    """Returns the index of the frame in the middle of the quietest stretch between those two."""
    activity = [frame.voiced + LOUDNESS_WEIGHT * rms(frame.audio) for frame in frames[first:last]]
    activity_by_stretch = np.convolve(activity, np.ones(PAUSE_FRAMES), "valid")
    return first + int(activity_by_stretch.argmin()) + PAUSE_FRAMES // 2


def voice_s(frames: list[AudioFrame]) -> float:
    return FRAME_S * sum(frame.voiced for frame in frames)


def joined_audio(frames: list[AudioFrame]) -> Samples:
    """Joins the frames' audio, and turns a faint source up to the ordinary level that recognizers expect."""
    gain = next((frame.gain for frame in reversed(frames) if frame.voiced), 1.0)
    return np.concatenate([silence(), *(frame.audio for frame in frames)]) * np.float32(gain)
