"""Several recognizers that the user has listed, as one."""

from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.models.fallback import Fallback
from talk.stt.recognizer import LiveRecognizer, RecognitionStream, Recognizer, Transcript


class FallbackRecognizer(Fallback[Recognizer]):
    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        while True:
            name = self._names()[0]
            try:
                return self._loaders[name]().transcribe(audio, draft, cancel)
            except TalkError as error:
                self._pass_over(name, error)

    def follow(self) -> RecognitionStream | None:
        first = self._first()
        return first.follow() if isinstance(first, LiveRecognizer) else None
