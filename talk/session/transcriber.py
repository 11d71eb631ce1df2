"""The words of the utterance under way: keeps its frames, and has them recognized whenever the policy asks."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from talk.audio.capture.pipeline import AudioFrame
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.models.engine import Engine
from talk.session.resources import SessionResources
from talk.stt.failed_audio import keep_failed_audio
from talk.stt.incremental import IncrementalTranscript
from talk.stt.registry import recognizes_in_process
from talk.stt.segmenter import LEAD_FRAMES
from talk.text.language_detection import language_of
from talk.tts.registry import speaks_in_process
from talk.turn.events import Failed, TurnProbability, Words

Recognition = Words | TurnProbability | Failed


class Transcriber:
    def __init__(self, resources: SessionResources, on_result: Callable[[Recognition], None]) -> None:
        settings = resources.settings
        self.language = settings.lang  # the one that the user spoke last
        self._resources = resources
        self._addressee = resources  # whose recognizer is used, and who gets its notices
        self._on_result = on_result
        self._has_remote_engine = not (recognizes_in_process(settings) and speaks_in_process(settings))
        self._lead: deque[AudioFrame] = deque(maxlen=LEAD_FRAMES + 1)
        self._transcript: IncrementalTranscript | None = None
        self._job = Cancel()
        self._error: TalkError | None = None

    @property
    def user_talks(self) -> bool:
        return self._transcript is not None

    def use(self, addressee: SessionResources) -> None:
        self._addressee = addressee

    def add(self, frame: AudioFrame) -> None:
        self._lead.append(frame)
        if self._transcript:
            self._transcript.add(frame)

    def begin(self) -> None:
        self._transcript = IncrementalTranscript(self._lead)
        if self._has_remote_engine:  # its connection will be needed in a moment
            self._resources.jobs.start(None, self._engines, lambda engine: engine.warm(), on_error=lambda _: None)

    def transcribe(self, paused: bool) -> None:
        """Recognizes the utterance as it stands, in place of any attempt under way."""
        self._job.request()
        if self._transcript:
            work = partial(self._recognize, self._transcript, paused)
            self._job = self._addressee.jobs.start("stt", work, self._recognized, on_error=self._not_recognized)

    def end(self) -> None:
        self._job.request()
        if self._transcript:
            self._transcript.close()
        self._transcript = None
        while any(frame.voiced for frame in self._lead):  # or its last word would open the next one
            self._lead.popleft()

    def end_in_failure(self) -> TalkError:
        """Keeps the utterance's audio, and returns the recognizer's error with the way to transcribe that again."""
        assert self._transcript and self._error
        self._job.request()
        error = keep_failed_audio(self._transcript.whole_audio(), self._error, self._resources.settings)
        self.end()
        return error

    def _engines(self, _: Cancel) -> Iterator[Engine]:
        if self._addressee.recognizer:
            yield self._addressee.recognizer()
        if self._resources.synthesizer:
            yield self._resources.synthesizer()

    def _recognize(
        self, transcript: IncrementalTranscript, paused: bool, cancel: Cancel
    ) -> Iterator[Words | TurnProbability]:
        """Runs on the recognizer's thread. The words go first, so that a reply can be started on them."""
        assert self._addressee.recognizer
        words = transcript.transcribe(self._addressee.recognizer(), cancel, paused)
        yield words
        if paused and self._resources.turn_detector:
            yield TurnProbability(self._resources.turn_detector().completeness(transcript.audio()), words.upto)

    def _recognized(self, result: Words | TurnProbability) -> None:
        if isinstance(result, Words):
            self.language = language_of(result.text, self._resources.settings.languages) or self.language
        self._on_result(result)

    def _not_recognized(self, error: Exception) -> None:
        if not isinstance(error, TalkError):
            raise error
        self._error = error
        self._on_result(Failed())
