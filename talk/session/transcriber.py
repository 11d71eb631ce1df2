"""The words of the utterance under way: keeps its frames, and has them recognized whenever the policy asks."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from talk.audio.ear import Heard
from talk.engines import catalog
from talk.engines.protocols import Cancel, warm
from talk.errors import TalkError
from talk.session.dictation import Dictation
from talk.session.pieces import LEAD_FRAMES
from talk.session.stage import Stage
from talk.session.unheard import keep_unheard
from talk.text.which_language import language_of
from talk.turn import events as e

Result = e.Words | e.Tone | e.Failed


class Transcriber:
    def __init__(self, stage: Stage, on_result: Callable[[Result], None]) -> None:
        self._stage, self._on_result = stage, on_result
        self._has_remote = catalog.has_remote(stage.settings)
        self._lead: deque[Heard] = deque(maxlen=LEAD_FRAMES + 1)
        self._dictation: Dictation | None = None
        self._job = Cancel()
        self._error: TalkError | None = None
        self.listener = stage  # whose recognizer is used, and who gets its notices
        self.language = stage.settings.lang  # that the user spoke last
        self.unheard: TalkError | None = None  # why the latest utterance was discarded as a failure

    @property
    def user_talks(self) -> bool:
        return self._dictation is not None

    def add(self, frame: Heard) -> None:
        self._lead.append(frame)
        if self._dictation:
            self._dictation.add(frame)

    def begin(self) -> None:
        self._dictation = Dictation(self._lead)
        if self._has_remote:  # their connections will be needed in a moment
            loaders: list[Callable[[], object] | None] = [self.listener.recognizer, self._stage.synthesizer]
            self._stage.jobs.start(None, lambda _: (load() for load in loaders if load), warm, on_error=lambda _: None)

    def transcribe(self, paused: bool) -> None:
        self._job.request()
        if self._dictation:
            work = partial(self._recognize, self._dictation, paused)
            self._job = self.listener.jobs.start("ear", work, self._recognized, on_error=self._not_recognized)

    def end(self, failed: bool = False) -> None:
        self._job.request()
        if self._dictation:
            if failed and self._error:
                self.unheard = keep_unheard(self._dictation.whole_audio(), self._error, self._stage.settings)
            self._dictation.close()
        self._dictation = None
        while any(frame.voiced for frame in self._lead):  # or its last word would open the next one
            self._lead.popleft()

    def _recognize(self, dictation: Dictation, paused: bool, cancel: Cancel) -> Iterator[e.Words | e.Tone]:
        """Runs on the recognizer's thread. The words go first, so that a reply can be started on them."""
        assert self.listener.recognizer
        heard = dictation.transcribe(self.listener.recognizer(), cancel, paused)
        yield heard
        if paused and self._stage.turn_ear:
            yield e.Tone(self._stage.turn_ear().completeness(dictation.audio()), heard.upto)

    def _recognized(self, result: e.Words | e.Tone) -> None:
        if isinstance(result, e.Words):
            self.language = language_of(result.text, self._stage.settings.languages) or self.language
        self._on_result(result)

    def _not_recognized(self, error: Exception) -> None:
        if not isinstance(error, TalkError):
            raise error
        self._error = error
        self._on_result(e.Failed())
