"""Several recognizers that the user has listed, as one."""

from copy import copy
from functools import partial
from typing import TYPE_CHECKING

from talk.cancel import Cancel
from talk.errors import TalkError
from talk.models.fallback import Fallback
from talk.stt.recognizer import Decoding, RecognitionStream, Recognizer, Transcript

if TYPE_CHECKING:  # listing the models needs no numpy
    from talk.audio.samples import Samples


class FallbackRecognizer(Fallback[Recognizer], Recognizer):
    """Transcribes with the first listed recognizer that works."""

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        return self.decode(audio, draft, cancel).transcript

    def decode(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Decoding:
        while True:
            name = self._names()[0]
            try:
                return self._loaders[name]().decode(audio, draft, cancel)
            except TalkError as error:
                self._set_aside(name, error)

    def open_stream(self) -> RecognitionStream | None:
        return self._first().open_stream()

    def after(self, reply: str) -> Recognizer:
        def load_after(name: str) -> Recognizer:
            return self._loaders[name]().after(reply)

        biased = copy(self)  # which shares the record of those that have failed
        biased._loaders = {name: partial(load_after, name) for name in self._loaders}
        return biased
