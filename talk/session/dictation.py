"""Speech of any length, transcribed as it grows. Whatever lies far enough back is settled, and its audio let go."""

from __future__ import annotations

import traceback
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from talk.audio.ear import Heard
from talk.audio.samples import FRAME_S, Samples, rms, silence
from talk.engines.protocols import Cancel, Following, LiveRecognizer, Recognized, Recognizer
from talk.errors import TalkError
from talk.log import trace
from talk.session.spool import Spool
from talk.text.words import words
from talk.turn.events import Words
from talk.turn.overlap import is_noise

LEAD_FRAMES = 14  # kept from before the detector notices speech
TRAIL_FRAMES = 26  # and after; the middle of a longer silence is left out
LONGEST_FRAMES = round(24 / FRAME_S)
# Cut well short of that: on a run of similar sentences, Whisper skips one now and then in a longer window.
CUT_FROM, CUT_TO = round(11 / FRAME_S), round(17 / FRAME_S)
PAUSE_FRAMES = 9
SENTENCE_GAP_FRAMES, FEWEST_SKIPPED = round(0.5 / FRAME_S), 2


class Dictation:
    """`add` belongs to the session's thread and the rest to the recognizer's."""

    def __init__(self, lead: Iterable[Heard] | None = None, checks: bool = False) -> None:
        """Live speech has a `lead`. `checks`: take the time to make sure that no sentence was left out."""
        self._checks = checks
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
        return _joined(self._frames)

    def whole_audio(self) -> Samples:
        """For when the recognizer has failed, and its thread is at rest."""
        self._take_arrivals()
        return _joined([*self._earlier, *self._frames])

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
        return self._transcribe(recognizer, cancel)

    def _follow(self, following: Following, cancel: Cancel, paused: bool) -> Words:
        self._take_arrivals()
        following.add(_joined(self._frames[self._followed :]))
        if len(self._frames) > LONGEST_FRAMES:
            self._let_go(len(self._frames) - CUT_FROM)
        self._followed = len(self._frames)
        if self._closed:  # meanwhile, by the session's thread
            following.close()
        heard = following.words(paused, cancel)
        # Interim words lag, so they must not seem to take in the last voice.
        upto = self._upto if paused else next((each.at for each in reversed(self._frames) if each.voiced), 0.0)
        return Words(heard.text, upto, heard.confidence)

    def _transcribe(self, recognizer: Recognizer, cancel: Cancel) -> Words:
        # The next pause cancels this job but not its settling, or a slow machine would only fall further behind.
        self._settling = Cancel()
        self.settle(recognizer, cancel if self._closed else self._settling)
        if cancel.requested or not any(frame.voiced for frame in self._frames):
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
        return self._extended(self._checked(self._frames, recognizer, cancel), self._frames)

    def settle(self, recognizer: Recognizer, cancel: Cancel) -> None:
        self._take_arrivals()
        while len(self._frames) > LONGEST_FRAMES:
            head = self._frames[: CUT_FROM + _best_pause(self._frames[CUT_FROM:CUT_TO])]
            heard = self._checked(head, recognizer, cancel)
            self._settled = self._extended(heard, head)
            self._draft = Recognized(language=heard.language)
            self._let_go(len(head))

    def _let_go(self, count: int) -> None:
        if self._is_live:  # a file is its own record
            self._earlier.put(self._frames[:count])
        self._frames = self._frames[count:]

    def _checked(self, frames: list[Heard], recognizer: Recognizer, cancel: Cancel) -> Recognized:
        """Whisper may skip a sentence that is like its neighbours, or in another voice. Alone, it cannot."""
        whole = recognizer.transcribe(_joined(frames), self._draft, cancel)
        parts = _between_pauses(frames) if self._checks else []
        if len(parts) < 2:
            return whole
        alone = [recognizer.transcribe(_joined(part), Recognized(language=whole.language), cancel) for part in parts]
        texts = [heard.text for heard, part in zip(alone, parts, strict=True) if not _is_noise(heard, part)]
        counts = [len(words(text)) for text in texts]
        # Short of a missing sentence the whole is better, since each part has the others for context.
        is_short = counts and sum(counts) - len(words(whole.text)) >= max(min(counts) - 1, FEWEST_SKIPPED)
        return replace(whole, text=" ".join(texts)) if is_short else whole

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
        return self._settled if _is_noise(heard, frames) else f"{self._settled} {heard.text}".strip()


def _is_noise(heard: Recognized, frames: list[Heard]) -> bool:
    return is_noise(heard.text, heard.confidence, max(frame.probability for frame in frames))


def _between_pauses(frames: list[Heard]) -> list[list[Heard]]:
    voiced = [n for n, frame in enumerate(frames) if frame.voiced]
    cuts = [(last + first) // 2 for last, first in pairwise(voiced) if first - last > SENTENCE_GAP_FRAMES]
    return [frames[start:end] for start, end in pairwise([0, *cuts, len(frames)])]


def _joined(frames: list[Heard]) -> Samples:
    return np.concatenate([silence(), *(frame.audio for frame in frames)])


def _best_pause(frames: list[Heard]) -> int:
    """The middle of the quietest stretch."""
    busy = np.convolve([frame.voiced + 10 * rms(frame.audio) for frame in frames], np.ones(PAUSE_FRAMES), "valid")
    return int(busy.argmin()) + PAUSE_FRAMES // 2
