"""Speech of any length, transcribed as it grows. Whatever lies far enough back is settled, and its audio let go."""

import traceback
from collections import deque
from collections.abc import Callable, Iterable

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.log import trace
from talk.stt.parts import Part, joined_text, transcribe_parts, without_noise
from talk.stt.recognizer import RecognitionStream, Recognizer, Transcript
from talk.stt.segmenter import Segmenter, SegmentLengths, joined_audio
from talk.stt.spool import Spool
from talk.turn.events import Words

# Longer segments would give Whisper more context, but more to do after the last word.
SEGMENT_LENGTHS = SegmentLengths(shortest_s=11, longest_s=17, due_s=20)

Reviser = Callable[[list[Part], Cancel], list[Part]]


class IncrementalTranscript:
    """The transcript of one utterance. The session's thread calls `add`, and the recognizer's thread the rest.

    A recognizer that has a stream is given the frames as they come. Any other transcribes the open segment anew each
    time, and the segments before that are settled: their text is fixed, and their audio goes to the spool.
    """

    def __init__(self, lead: Iterable[AudioFrame], revise: Reviser = lambda parts, cancel: parts) -> None:
        """`lead` are the frames from before the utterance was noticed. `revise` is the second pass."""
        self.open_parts: list[Part] = []  # those of the latest words that are not yet settled
        self._revise = revise
        self._arrived = deque(lead)
        self._segmenter = Segmenter(SEGMENT_LENGTHS)
        self._spool = Spool()
        self._last_frame_at = 0.0
        self._is_closed = False

        self._settled_text = ""
        self._draft = Transcript()
        self._cancel_settling = Cancel()

        self._stream: RecognitionStream | None = None
        self._may_stream = True
        self._streamed_frames = 0  # of those that the segmenter holds
        self._streamed_words = Words("", 0.0)

    def add(self, frame: AudioFrame) -> None:
        self._arrived.append(frame)

    def audio(self) -> Samples:
        """Returns the audio that is not yet settled."""
        return joined_audio(self._segmenter.frames)

    def whole_audio(self) -> Samples:
        """Returns all the audio. It is for when the recognizer has failed, and its thread is at rest."""
        self._take_arrivals()
        return joined_audio([*self._spool, *self._segmenter.frames])

    def close(self) -> None:
        self._is_closed = True
        self._cancel_settling.request()
        self._spool.clear()
        if self._stream:
            self._stream.close()

    def transcribe(self, recognizer: Recognizer, cancel: Cancel, paused: bool = True) -> Words:
        """Returns the words so far. If the user has `paused` they may be the last, so they get more care.

        Whatever goes wrong is a `TalkError`, so that the session hears the user out and keeps the audio.
        """
        try:
            return self._latest_words(recognizer, cancel, paused)
        except TalkError:
            raise
        except Exception as error:
            remedy = "If it happens again, report what TALK_DEBUG=1 prints."
            if not cancel.requested:  # which onnxruntime reports as a failure
                trace("%s", traceback.format_exc())
            raise TalkError(f"the recognizer failed: {error!r:.300}", remedy) from error

    def revised_text(self, cancel: Cancel) -> str:
        """Returns the latest words by the second pass. The settled text has been through that already."""
        return f"{self._settled_text} {joined_text(self._revise(self.open_parts, cancel))}".strip()

    def _latest_words(self, recognizer: Recognizer, cancel: Cancel, paused: bool) -> Words:
        """Asks the recognizer's stream if it has one that works, and otherwise gives it the audio in segments."""
        if self._may_stream and not self._stream:
            self._stream = recognizer.open_stream()
            self._may_stream = self._stream is not None
        if not self._stream:
            return self._words_from_segments(recognizer, cancel, paused)
        if self._may_stream:
            try:
                self._streamed_words = self._words_from_stream(self._stream, cancel, paused)
            except TalkError:
                self._give_up_streaming(self._stream)
        if self._may_stream or not paused:
            return self._streamed_words
        return self._words_from_segments(recognizer, cancel, paused)

    def _words_from_stream(self, stream: RecognitionStream, cancel: Cancel, paused: bool) -> Words:
        self._take_arrivals()
        segmenter = self._segmenter
        stream.add(joined_audio(segmenter.frames[self._streamed_frames :]))
        if segmenter.is_due:
            self._move_to_spool(len(segmenter.frames) - segmenter.shortest_frames)
        self._streamed_frames = len(segmenter.frames)
        if self._is_closed:  # meanwhile, by the session's thread
            stream.close()
        heard = stream.words(paused, cancel)
        # Interim words lag. The turn policy takes words as complete only if `upto` is after the last voice.
        upto = self._last_frame_at if paused else self._last_voice_at()
        return Words(heard.text, upto, heard.confidence)

    def _last_voice_at(self) -> float:
        return next((frame.at for frame in reversed(self._segmenter.frames) if frame.voiced), 0.0)

    def _give_up_streaming(self, stream: RecognitionStream) -> None:
        """Takes all the audio back from the spool. From now on it is sent whole, at each pause."""
        stream.close()
        self._may_stream = False
        self._segmenter.frames = [*self._spool, *self._segmenter.frames]
        self._spool.clear()

    def _words_from_segments(self, recognizer: Recognizer, cancel: Cancel, paused: bool) -> Words:
        # The next pause cancels this job but not its settling, or a slow machine would only fall further behind.
        self._cancel_settling = Cancel()
        self.open_parts = []
        self._settle(recognizer, cancel if self._is_closed else self._cancel_settling)
        if cancel.requested or not self._segmenter.has_voice:
            return Words(self._settled_text, self._last_frame_at)

        frames = self._segmenter.frames
        if paused:
            parts = transcribe_parts(frames, recognizer, self._draft, cancel)
        else:
            parts = [Part(frames, recognizer.transcribe(self.audio(), self._draft, cancel))]
        self._draft = parts[0].transcript
        return self._words_with(parts)

    def _words_with(self, parts: list[Part]) -> Words:
        """Returns the settled text, followed by that of the open segment's parts."""
        if not self._settled_text and len(parts) == 1:  # the turn policy judges whether that is a noise
            self.open_parts = parts
            only = parts[0].transcript
            return Words(only.text, self._last_frame_at, only.confidence, only.sentence_end)
        spoken = without_noise(parts)
        self.open_parts = spoken
        text = f"{self._settled_text} {joined_text(spoken)}".strip()
        return Words(text, self._last_frame_at, sentence_end=spoken[-1].transcript.sentence_end if spoken else None)

    def _settle(self, recognizer: Recognizer, cancel: Cancel) -> None:
        """Transcribes each segment that is due for the last time, and spools its audio."""
        self._take_arrivals()
        while self._segmenter.is_due:
            segment = self._segmenter.first_segment()
            parts = transcribe_parts(segment, recognizer, self._draft, cancel)
            revised = self._revise(without_noise(parts), cancel)
            self._settled_text = f"{self._settled_text} {joined_text(revised)}".strip()
            self._draft = Transcript(language=parts[-1].transcript.language)
            self._move_to_spool(len(segment))

    def _move_to_spool(self, frame_count: int) -> None:
        self._spool.put(self._segmenter.frames[:frame_count])
        self._segmenter.drop(frame_count)

    def _take_arrivals(self) -> None:
        """Moves the frames that the session's thread has added into the segmenter."""
        while self._arrived:
            frame = self._arrived.popleft()
            self._segmenter.add(frame)
            self._last_frame_at = frame.at
