"""A recognizer that is sent each utterance as a file, and answers with its text."""

from abc import abstractmethod

from talk.audio.samples import RATE, Samples
from talk.cancel import Cancel
from talk.net.event_loop import awaited
from talk.net.faults import Empty, Garbled
from talk.net.http import HttpClient
from talk.net.pcm import wav_upload
from talk.stt.recognizer import Recognizer, Transcript


class UploadRecognizer(Recognizer):
    def __init__(self, web: HttpClient, path: str | None = None) -> None:
        self._http, self._path = web, path

    def warm(self) -> None:
        self._http.warm()

    def check(self) -> str:
        return self._http.check()

    @abstractmethod
    def _fields(self, seconds: float) -> dict[str, object]:
        """Of the form, for so much audio. Empty ones are left out."""

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        fields = {name: value for name, value in self._fields(len(audio) / RATE).items() if value}
        file = wav_upload(audio)

        async def attempt() -> str:
            reply = await self._http.json(self._path, data=fields, files=file)  # the file goes last, as xAI needs
            if not reply:
                raise Empty
            if not isinstance(reply.get("text"), str):
                raise Garbled("no text")
            return " ".join(reply["text"].split())

        self.warm()
        return Transcript(awaited(self._http.provider.result(attempt, extra_s=len(audio) / RATE / 2), cancel))
