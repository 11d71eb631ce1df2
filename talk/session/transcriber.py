"""The words of the utterance under way: keeps its frames, and has them recognized whenever the policy asks."""

from collections import deque
from collections.abc import Callable, Iterator
from copy import replace
from functools import partial
from typing import NamedTuple

from talk.audio.capture.pipeline import AudioFrame
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.models.engine import Engine
from talk.notices import notice
from talk.session.resources import SessionResources
from talk.session.speaker_identifier import Identify, SpeakerIdentifier
from talk.stt.expected_phrases import ExpectingRecognizer
from talk.stt.failed_audio import keep_failed_audio
from talk.stt.incremental import IncrementalTranscript
from talk.stt.parts import Part
from talk.stt.recognizer import Recognizer
from talk.stt.registry import recognizes_in_process
from talk.stt.segmenter import LEAD_FRAMES
from talk.text.language_detection import language_of
from talk.tts.registry import speaks_in_process
from talk.turn.end_of_turn import EVEN_TONE
from talk.turn.events import Failed, Identity, Revision, TurnProbability, Words

Recognition = Words | TurnProbability | Revision | Failed


class _Attempt(NamedTuple):
    """How things stood when a transcript was asked for."""

    paused: bool
    is_over_reply: bool
    identify: Identify


class Transcriber:
    """Runs the recognizers and the models beside them as jobs, and passes each result to `on_result`."""

    def __init__(
        self, resources: SessionResources, identifier: SpeakerIdentifier, on_result: Callable[[Recognition], None]
    ) -> None:
        settings = resources.settings
        self.language = settings.lang  # the one that the user spoke last
        self.last_reply = ""  # its names are context for the next utterance
        self._resources = resources
        self._addressee = resources  # whose recognizer is used, and who gets its notices
        self._identifier = identifier
        self._on_result = on_result
        self._has_remote_engine = not (recognizes_in_process(settings) and speaks_in_process(settings))
        self._lead: deque[AudioFrame] = deque(maxlen=LEAD_FRAMES + 1)
        self._transcript: IncrementalTranscript | None = None
        self._overheard: list[AudioFrame] | None = None  # the utterance's frames, while it may not be meant for talk
        self._job = Cancel()
        self._revision = Cancel()
        self._is_loading_second_pass = False
        self._error: TalkError | None = None
        self._reported_faults: set[str] = set()

    @property
    def user_talks(self) -> bool:
        return self._transcript is not None and not self.overhears

    @property
    def overhears(self) -> bool:
        return self._overheard is not None

    def use(self, addressee: SessionResources) -> None:
        self._addressee = addressee

    def add(self, frame: AudioFrame) -> None:
        self._lead.append(frame)
        self._identifier.add(frame)
        if self._transcript:
            self._transcript.add(frame)
        if self._overheard is not None:
            self._overheard.append(frame)

    def overhear(self) -> None:
        self._cancel()
        self._transcript = IncrementalTranscript(self._lead)
        self._overheard = list(self._lead)
        self._identifier.begin(self._overheard)

    def take_overheard(self) -> list[AudioFrame]:
        """Ends the overhearing, and returns the frames of the utterance so far."""
        frames = self._overheard or []
        if self.overhears:
            self.end()
        return frames

    def begin(self, overheard: list[AudioFrame]) -> None:
        self._cancel()  # the second pass may still be at work on the last turn
        self._transcript = IncrementalTranscript(overheard or self._lead, self._revise)
        self._identifier.begin(overheard or list(self._lead))
        if self._has_remote_engine:  # its connection will be needed in a moment
            self._resources.jobs.start(None, self._engines, lambda engine: engine.warm(), on_error=lambda _: None)

    def transcribe(self, paused: bool, is_over_reply: bool) -> None:
        """Recognizes the utterance as it stands, in place of any attempt under way."""
        self._cancel()
        attempt = _Attempt(paused, is_over_reply, self._identifier.job())
        if self._transcript and self.overhears:
            overhear = partial(self._recognize_locally, self._transcript, attempt)
            self._job = self._addressee.jobs.start("stt", overhear, self._on_result, on_error=self._not_overheard)
        elif self._transcript:
            self._revision = Cancel()
            work = partial(self._recognize, self._transcript, attempt, self._revision)
            self._job = self._addressee.jobs.start("stt", work, self._recognized, on_error=self._not_recognized)

    def cancel_revision(self) -> None:
        self._revision.request()

    def load_second_pass(self, resources: SessionResources) -> None:
        """Has its model loaded on a thread of its own, so that no transcript waits for that."""

        def loaded() -> None:
            self._is_loading_second_pass = False

        if resources.second_pass and not self._is_loading_second_pass:
            self._is_loading_second_pass = True
            resources.jobs.load(None, resources.second_pass.load, loaded)

    def end(self, keeps_revising: bool = False) -> None:
        if not keeps_revising:
            self._cancel()
        if self._transcript:
            self._transcript.close()
        self._transcript = None
        self._overheard = None
        while any(frame.voiced for frame in self._lead):  # or its last word would open the next one
            self._lead.popleft()

    def end_in_failure(self) -> TalkError:
        """Keeps the utterance's audio, and returns the recognizer's error with the way to transcribe that again."""
        assert self._transcript and self._error
        self._cancel()
        error = keep_failed_audio(self._transcript.whole_audio(), self._error, self._resources.settings)
        self.end()
        return error

    def _cancel(self) -> None:
        self._job.request()
        self._revision.request()

    def _engines(self, _: Cancel) -> Iterator[Engine]:
        if self._addressee.recognizer:
            yield self._addressee.recognizer()
        if self._resources.synthesizer:
            yield self._resources.synthesizer()

    def _recognize(
        self, transcript: IncrementalTranscript, attempt: _Attempt, revision: Cancel, cancel: Cancel
    ) -> Iterator[Recognition]:
        """Runs on the recognizer's thread. The words go first, so that a reply can be started on them."""
        assert self._addressee.recognizer
        recognizer = self._addressee.recognizer().after(self.last_reply)
        words = self._words(transcript, recognizer, attempt, cancel)
        second_pass = self._addressee.second_pass
        if second_pass and attempt.paused:
            second_pass.expect(transcript.open_parts)
            words = replace(words, is_draft=second_pass.can_revise(transcript.open_parts))
        yield words
        if attempt.paused and (detector := self._resources.turn_detector):
            tone = self._optional("Smart Turn", lambda: detector().completeness(transcript.audio()), EVEN_TONE)
            yield TurnProbability(tone, words.upto)
        if words.is_draft:
            text = transcript.revised_text(revision)
            if not revision.requested:
                yield Revision(text, words.upto)

    def _recognize_locally(
        self, transcript: IncrementalTranscript, attempt: _Attempt, cancel: Cancel
    ) -> Iterator[Words]:
        """Runs on the recognizer's thread, for speech that may not be meant for talk."""
        yield self._words(transcript, self._addressee.local_recognizer()(), attempt, cancel)

    def _words(
        self, transcript: IncrementalTranscript, recognizer: Recognizer, attempt: _Attempt, cancel: Cancel
    ) -> Words:
        expecting = ExpectingRecognizer(recognizer, self._resources.settings, attempt.is_over_reply)
        words = transcript.transcribe(expecting, cancel, attempt.paused)
        return replace(words, identity=self._optional("the speaker encoder", attempt.identify, Identity()))

    def _optional[T](self, model: str, run: Callable[[], T], neutral: T) -> T:
        """Runs a model that a turn can do without, so that its failure costs no speech."""
        try:
            return run()
        except Exception as error:
            self._report_once(f"{model} has failed, and talk goes on without it", error)
            return neutral

    def _report_once(self, fault: str, error: Exception) -> None:
        if fault not in self._reported_faults:
            self._reported_faults.add(fault)
            notice(f"{fault}: {error}")

    def _not_overheard(self, error: Exception) -> None:
        self._report_once("talk cannot hear the words that wake it", error)
        self._not_recognized(error)

    def _revise(self, parts: list[Part], cancel: Cancel) -> list[Part]:
        second_pass = self._addressee.second_pass
        return second_pass.revise(parts, cancel, self.last_reply) if second_pass else parts

    def _recognized(self, result: Recognition) -> None:
        if isinstance(result, Words):
            self.language = language_of(result.text, self._resources.settings.languages) or self.language
            if not result.is_draft:  # its model may have arrived since, or the language may call for another
                self.load_second_pass(self._addressee)
        self._on_result(result)

    def _not_recognized(self, error: Exception) -> None:
        if not isinstance(error, TalkError):
            raise error
        self._error = error
        self._on_result(Failed())
