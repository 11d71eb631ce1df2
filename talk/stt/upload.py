"""A recognizer that is sent each utterance as a file, and answers with its text."""

from abc import abstractmethod
from collections.abc import Sequence

from talk.audio.samples import RATE, Samples, silence
from talk.cancel import NEVER, Cancel
from talk.net.event_loop import awaited
from talk.net.faults import Empty, Garbled
from talk.net.http import HttpClient
from talk.net.pcm import wav_upload
from talk.stt.recognizer import Recognizer, Transcript

WAIT_PER_AUDIO_S = 0.5  # is added to the timeout for each second of audio
TRIAL_SAMPLES = RATE  # of silence; some servers refuse less than a second


class UploadRecognizer(Recognizer):
    """Posts the audio in a form. A subclass supplies the form's other fields."""

    def __init__(self, client: HttpClient, path: str | None = None) -> None:
        self._http = client
        self._path = path

    def warm(self) -> None:
        self._http.warm()

    def check(self) -> str:
        self.transcribe(silence(TRIAL_SAMPLES), Transcript(), NEVER)
        return self._http.provider.place

    @abstractmethod
    def _fields(self, duration_s: float, names: tuple[str, ...]) -> dict[str, object]:
        """Returns the form's fields for audio of that length, in which the names may come. Empty ones are left out."""

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        duration_s = len(audio) / RATE
        fields = {name: value for name, value in self._fields(duration_s, draft.names).items() if value}
        file = wav_upload(audio)

        async def attempt() -> str:
            reply = await self._http.json(self._path, data=fields, files=file)  # the file goes last, as xAI needs
            if not reply:
                raise Empty
            if not isinstance(reply.get("text"), str):
                raise Garbled("no text")
            return " ".join(reply["text"].split())

        self.warm()
        request = self._http.provider.result(attempt, extra_s=duration_s * WAIT_PER_AUDIO_S)
        return Transcript(awaited(request, cancel))


def with_names(terms: Sequence[str], names: Sequence[str], most: int) -> list[str]:
    """Returns at most so many of the terms and the names. The names take no more than half of the places."""
    new_names = [name for name in names if name not in terms[: most // 2]][: most // 2]
    return list(dict.fromkeys([*terms[: most - len(new_names)], *new_names]))
