"""Speech of any length, transcribed as it grows. Whatever lies far enough back is settled, and its audio let go."""

import traceback
from collections import deque
from collections.abc import Iterable

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.log import trace
from talk.stt.recognizer import RecognitionStream, Recognizer, Transcript
from talk.stt.segmenter import Segmenter, SegmentLengths
from talk.stt.skip_recovery import is_only_noise, joined, transcribe_segment, transcribe_without_skips
from talk.stt.spool import Spool
from talk.turn.events import Words

CUTS = SegmentLengths(11, 17, 20)  # longer pieces would give Whisper more context, but more to do after the last word


class IncrementalTranscript:
    """`add` belongs to the session's thread and the rest to the recognizer's."""

    def __init__(self, lead: Iterable[AudioFrame]) -> None:
        self._arrived = deque(lead)
        self._pieces = Segmenter(CUTS)
        self._upto = 0.0
        self._settled = ""
        self._draft = Transcript()
        self._earlier = Spool()
        self._following: RecognitionStream | None = None
        self._followed = 0  # of the frames
        self._may_follow = True
        self._closed, self._settling = False, Cancel()
        self._words = Words("", 0.0)

    def add(self, frame: AudioFrame) -> None:
        self._arrived.append(frame)

    def audio(self) -> Samples:
        return joined(self._pieces.frames)

    def whole_audio(self) -> Samples:
        """For when the recognizer has failed, and its thread is at rest."""
        self._take_arrivals()
        return joined([*self._earlier, *self._pieces.frames])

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
            self._following = recognizer.open_stream()
            self._may_follow = self._following is not None
        if self._following:
            try:
                self._words = self._follow(self._following, cancel, paused) if self._may_follow else self._words
            except TalkError:  # the audio is all here, and is sent whole at each pause from now on
                self._following.close()
                self._may_follow, self._pieces.frames = False, [*self._earlier, *self._pieces.frames]
                self._earlier.clear()
            if self._may_follow or not paused:
                return self._words
        return self._transcribe(recognizer, cancel, paused)

    def _follow(self, following: RecognitionStream, cancel: Cancel, paused: bool) -> Words:
        self._take_arrivals()
        following.add(joined(self._pieces.frames[self._followed :]))
        if self._pieces.is_due:
            self._let_go(len(self._pieces.frames) - self._pieces.shortest)
        self._followed = len(self._pieces.frames)
        if self._closed:  # meanwhile, by the session's thread
            following.close()
        heard = following.words(paused, cancel)
        # Interim words lag, so they must not seem to take in the last voice.
        upto = self._upto if paused else next((each.at for each in reversed(self._pieces.frames) if each.voiced), 0.0)
        return Words(heard.text, upto, heard.confidence)

    def _transcribe(self, recognizer: Recognizer, cancel: Cancel, paused: bool) -> Words:
        # The next pause cancels this job but not its settling, or a slow machine would only fall further behind.
        self._settling = Cancel()
        self._settle(recognizer, cancel if self._closed else self._settling)
        if cancel.requested or not self._pieces.has_voice:
            return Words(self._settled, self._upto)
        if paused:
            latest = transcribe_without_skips(self._pieces.frames, recognizer, self._draft, cancel)
        else:
            latest = recognizer.transcribe(self.audio(), self._draft, cancel)
        self._draft = latest
        if not self._settled:
            return Words(latest.text, self._upto, latest.confidence, latest.alternatives)
        text = self._settled if is_only_noise(latest, self._pieces.frames) else f"{self._settled} {latest.text}".strip()
        return Words(text, self._upto, alternatives=latest.alternatives)

    def _settle(self, recognizer: Recognizer, cancel: Cancel) -> None:
        self._take_arrivals()
        while self._pieces.is_due:
            heard = transcribe_segment(piece := self._pieces.first(), recognizer, self._draft, cancel)
            self._settled = f"{self._settled} {heard.text}".strip()
            self._draft = Transcript(language=heard.language)
            self._let_go(len(piece))

    def _let_go(self, count: int) -> None:
        self._earlier.put(self._pieces.frames[:count])
        self._pieces.drop(count)

    def _take_arrivals(self) -> None:
        while self._arrived:
            self._pieces.add(frame := self._arrived.popleft())
            self._upto = frame.at
