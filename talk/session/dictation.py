"""Speech of any length, transcribed as it grows. Whatever lies far enough back is settled, and its audio let go."""

from __future__ import annotations

import traceback
from collections import deque
from collections.abc import Iterable

import numpy as np

from talk.audio.ear import Heard
from talk.audio.samples import FRAME_S, Samples, rms
from talk.engines.protocols import Cancel, Following, LiveRecognizer, Recognized, Recognizer
from talk.errors import TalkError
from talk.log import trace
from talk.session.coverage import is_only_noise, joined, transcribed_whole
from talk.session.spool import Spool
from talk.turn.events import Words

LEAD_FRAMES = 14  # kept from before the detector notices speech
TRAIL_FRAMES = 26  # and after; the middle of a longer silence is left out
PAUSE_FRAMES = 9
# Seconds between which speech is cut, once it has reached the third. Longer pieces give Whisper more context, but
# leave it more to do after the last word.
LIVE_CUTS_S, FILE_CUTS_S = (11, 17, 20), (19, 28, 29)


class Dictation:
    """`add` belongs to the session's thread and the rest to the recognizer's."""

    def __init__(self, lead: Iterable[Heard] | None = None) -> None:
        """Live speech has a `lead`."""
        cuts_s = FILE_CUTS_S if lead is None else LIVE_CUTS_S
        self._cut_from, self._cut_to, self._longest = (round(seconds / FRAME_S) for seconds in cuts_s)
        self._arrived = deque(lead or ())
        self._waiting: deque[Heard] = deque(maxlen=LEAD_FRAMES)
        self._frames: list[Heard] = []
        self._trail = 0
        self._upto = 0.0
        self._settled = ""
        self._draft = Recognized()
        self._earlier, self._is_live = Spool(), lead is not None
        self._following: Following | None = None
        self._followed = 0  # of the frames
        self._may_follow = True
        self._closed, self._settling = False, Cancel()
        self._words = Words("", 0.0)

    def add(self, frame: Heard) -> None:
        self._arrived.append(frame)

    def audio(self) -> Samples:
        return joined(self._frames)

    def whole_audio(self) -> Samples:
        """For when the recognizer has failed, and its thread is at rest."""
        self._take_arrivals()
        return joined([*self._earlier, *self._frames])

    def close(self) -> None:
        self._closed = True
        self._settling.request()
        self._earlier.clear()
        if self._following:
            self._following.close()

    def transcribe(self, recognizer: Recognizer, cancel: Cancel, paused: bool = True) -> Words:
        """Whatever goes wrong is a `TalkError`, so that the session hears the user out and keeps the audio."""
        try:
            return self._latest_words(recognizer, cancel, paused)
        except TalkError:
            raise
        except Exception as error:
            remedy = "If it happens again, report what TALK_DEBUG=1 prints."
            if not cancel.requested:  # which onnxruntime reports as a failure
                trace("%s", traceback.format_exc())
            raise TalkError(f"the recognizer failed: {error!r:.300}", remedy) from error

    def _latest_words(self, recognizer: Recognizer, cancel: Cancel, paused: bool) -> Words:
        if self._may_follow and not self._following:
            self._following = recognizer.follow() if isinstance(recognizer, LiveRecognizer) else None
            self._may_follow = self._following is not None
        if self._following:
            try:
                self._words = self._follow(self._following, cancel, paused) if self._may_follow else self._words
            except TalkError:  # the audio is all here, and is sent whole at each pause from now on
                self._following.close()
                self._may_follow, self._frames = False, [*self._earlier, *self._frames]
                self._earlier.clear()
            if self._may_follow or not paused:
                return self._words
        return self._transcribe(recognizer, cancel, paused)

    def _follow(self, following: Following, cancel: Cancel, paused: bool) -> Words:
        self._take_arrivals()
        following.add(joined(self._frames[self._followed :]))
        if len(self._frames) > self._longest:
            self._let_go(len(self._frames) - self._cut_from)
        self._followed = len(self._frames)
        if self._closed:  # meanwhile, by the session's thread
            following.close()
        heard = following.words(paused, cancel)
        # Interim words lag, so they must not seem to take in the last voice.
        upto = self._upto if paused else next((each.at for each in reversed(self._frames) if each.voiced), 0.0)
        return Words(heard.text, upto, heard.confidence)

    def _transcribe(self, recognizer: Recognizer, cancel: Cancel, paused: bool) -> Words:
        # The next pause cancels this job but not its settling, or a slow machine would only fall further behind.
        self._settling = Cancel()
        self.settle(recognizer, cancel if self._closed else self._settling)
        if cancel.requested or not any(frame.voiced for frame in self._frames):
            return Words(self._settled, self._upto)
        if paused:
            latest = transcribed_whole(self._frames, recognizer, self._draft, cancel)
        else:
            latest = recognizer.transcribe(self.audio(), self._draft, cancel)
        self._draft = latest
        if self._settled:
            return Words(self._extended(latest, self._frames), self._upto, rivals=latest.rivals)
        return Words(latest.text, self._upto, latest.confidence, latest.rivals)

    def final_text(self, recognizer: Recognizer, cancel: Cancel) -> str:
        """All of it, or nothing if it was only a noise."""
        self.settle(recognizer, cancel)
        if not any(frame.voiced for frame in self._frames):
            return self._settled
        return self._extended(transcribed_whole(self._frames, recognizer, self._draft, cancel), self._frames)

    def settle(self, recognizer: Recognizer, cancel: Cancel) -> None:
        self._take_arrivals()
        while len(self._frames) > self._longest:
            head = self._frames[: self._cut_from + _best_pause(self._frames[self._cut_from : self._cut_to])]
            heard = transcribed_whole(head, recognizer, self._draft, cancel)
            self._settled = self._extended(heard, head)
            self._draft = Recognized(language=heard.language)
            self._let_go(len(head))

    def _let_go(self, count: int) -> None:
        if self._is_live:  # a file is its own record
            self._earlier.put(self._frames[:count])
        self._frames = self._frames[count:]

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
        return self._settled if is_only_noise(heard, frames) else f"{self._settled} {heard.text}".strip()


def _best_pause(frames: list[Heard]) -> int:
    """The middle of the quietest stretch."""
    busy = np.convolve([frame.voiced + 10 * rms(frame.audio) for frame in frames], np.ones(PAUSE_FRAMES), "valid")
    return int(busy.argmin()) + PAUSE_FRAMES // 2
