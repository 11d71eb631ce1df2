"""The words of the utterance under way: keeps its frames, and has them recognized whenever the policy asks."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from talk.audio.capture.pipeline import AudioFrame
from talk.cancel import Cancel
from talk.engines import catalog
from talk.errors import TalkError
from talk.net.remote import warm
from talk.session.resources import SessionResources
from talk.stt.failed_audio import keep_failed_audio
from talk.stt.incremental import IncrementalTranscript
from talk.stt.segmenter import LEAD_FRAMES
from talk.text.language_detection import language_of
from talk.turn import events as e

Result = e.Words | e.TurnProbability | e.Failed


class Transcriber:
    def __init__(self, resources: SessionResources, on_result: Callable[[Result], None]) -> None:
        self._resources, self._on_result = resources, on_result
        self._has_remote = catalog.has_remote(resources.settings)
        self._lead: deque[AudioFrame] = deque(maxlen=LEAD_FRAMES + 1)
        self._transcript: IncrementalTranscript | None = None
        self._job = Cancel()
        self._error: TalkError | None = None
        self.listener = resources  # whose recognizer is used, and who gets its notices
        self.language = resources.settings.lang  # that the user spoke last
        self.unheard: TalkError | None = None  # why the latest utterance was discarded as a failure

    @property
    def user_talks(self) -> bool:
        return self._transcript is not None

    def add(self, frame: AudioFrame) -> None:
        self._lead.append(frame)
        if self._transcript:
            self._transcript.add(frame)

    def begin(self) -> None:
        self._transcript = IncrementalTranscript(self._lead)
        if self._has_remote:  # their connections will be needed in a moment
            loaders: list[Callable[[], object] | None] = [self.listener.recognizer, self._resources.synthesizer]
            self._resources.jobs.start(
                None, lambda _: (load() for load in loaders if load), warm, on_error=lambda _: None
            )

    def transcribe(self, paused: bool) -> None:
        self._job.request()
        if self._transcript:
            work = partial(self._recognize, self._transcript, paused)
            self._job = self.listener.jobs.start("ear", work, self._recognized, on_error=self._not_recognized)

    def end(self, failed: bool = False) -> None:
        self._job.request()
        if self._transcript:
            if failed and self._error:
                self.unheard = keep_failed_audio(self._transcript.whole_audio(), self._error, self._resources.settings)
            self._transcript.close()
        self._transcript = None
        while any(frame.voiced for frame in self._lead):  # or its last word would open the next one
            self._lead.popleft()

    def _recognize(
        self, dictation: IncrementalTranscript, paused: bool, cancel: Cancel
    ) -> Iterator[e.Words | e.TurnProbability]:
        """Runs on the recognizer's thread. The words go first, so that a reply can be started on them."""
        assert self.listener.recognizer
        heard = dictation.transcribe(self.listener.recognizer(), cancel, paused)
        yield heard
        if paused and self._resources.turn_detector:
            yield e.TurnProbability(self._resources.turn_detector().completeness(dictation.audio()), heard.upto)

    def _recognized(self, result: e.Words | e.TurnProbability) -> None:
        if isinstance(result, e.Words):
            self.language = language_of(result.text, self._resources.settings.languages) or self.language
        self._on_result(result)

    def _not_recognized(self, error: Exception) -> None:
        if not isinstance(error, TalkError):
            raise error
        self._error = error
        self._on_result(e.Failed())
