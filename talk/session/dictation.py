"""Speech of any length, transcribed as it grows. Whatever lies far enough back is settled, and its audio let go."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

import numpy as np

from talk.audio.ear import Heard
from talk.audio.samples import FRAME_S, Samples, rms, silence
from talk.engines.protocols import Cancel, Following, LiveRecognizer, Recognized, Recognizer
from talk.errors import TalkError
from talk.turn.events import Words
from talk.turn.overlap import is_noise

LEAD_FRAMES = 14  # kept from before the detector notices speech
TRAIL_FRAMES = 26  # and after; the middle of a longer silence is left out
LONGEST_FRAMES = round(24 / FRAME_S)
# Cut well short of that: on a run of similar sentences, Whisper skips one now and then in a longer window.
CUT_FROM, CUT_TO = round(11 / FRAME_S), round(17 / FRAME_S)
PAUSE_FRAMES = 9
WINDOWS_KEPT = 60  # of settled audio, in case recognition fails later: about a quarter of an hour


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
        self._earlier: deque[Samples] = deque(maxlen=WINDOWS_KEPT if lead else 0)  # a file is its own record
        self._following: Following | None = None
        self._followed = 0  # of the frames
        self._may_follow = True
        self._closed = False
        self._words = Words("", 0.0)

    def add(self, frame: Heard) -> None:
        self._arrived.append(frame)

    def audio(self) -> Samples:
        return _joined(self._frames)

    def whole_audio(self) -> Samples:
        return np.concatenate([*self._earlier, self.audio()])

    def close(self) -> None:
        self._closed = True
        if self._following:
            self._following.close()

    def transcribe(self, recognizer: Recognizer, cancel: Cancel, paused: bool = True) -> Words:
        if self._may_follow and not self._following:
            self._following = recognizer.follow() if isinstance(recognizer, LiveRecognizer) else None
            self._may_follow = self._following is not None
        if self._following:
            try:
                self._words = self._follow(self._following, cancel, paused) if self._may_follow else self._words
            except TalkError:  # the audio is all here, and is sent whole at each pause from now on
                self._following.close()
                self._may_follow = False
            if self._may_follow or not paused:
                return self._words
        return self._transcribe(recognizer, cancel)

    def _follow(self, following: Following, cancel: Cancel, paused: bool) -> Words:
        self._take_arrivals()
        following.add(_joined(self._frames[self._followed :]))
        self._followed = len(self._frames)
        if self._closed:  # meanwhile, by the session's thread
            following.close()
        heard = following.words(paused, cancel)
        # Interim words lag, so they must not seem to take in the last voice.
        upto = self._upto if paused else next((each.at for each in reversed(self._frames) if each.voiced), 0.0)
        return Words(heard.text, upto, heard.confidence)

    def _transcribe(self, recognizer: Recognizer, cancel: Cancel) -> Words:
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
        self._take_arrivals()
        while len(self._frames) > LONGEST_FRAMES:
            head = self._frames[: CUT_FROM + _best_pause(self._frames[CUT_FROM:CUT_TO])]
            heard = recognizer.transcribe(_joined(head), self._draft, cancel)
            self._settled = self._extended(heard, head)
            self._earlier.append(_joined(head))
            self._frames, self._draft = self._frames[len(head) :], Recognized(language=heard.language)

    def _take_arrivals(self) -> None:
        while self._arrived:
            self._keep(self._arrived.popleft())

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
