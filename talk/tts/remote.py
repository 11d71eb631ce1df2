"""What every synthesizer behind a socket does around its own request."""

from abc import abstractmethod
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Any

from talk.net.event_loop import streamed
from talk.net.faults import Garbled
from talk.net.http import HttpClient
from talk.net.pcm import Decoder
from talk.net.provider import Provider
from talk.settings.engines import RemoteVoiceSettings
from talk.tts.shaping import shaped
from talk.tts.synthesizer import PLAIN, Delivery, Speech, Synthesizer

SpeechStream = AsyncGenerator[Speech]

TRIAL_TEXT = "Hello."


class RemoteSynthesizer(Synthesizer):
    """The base of a voice behind a socket. It adds retries, error messages and speed to a subclass's `_attempt`.

    `speeds` are the least and most that the provider offers. talk makes up the rest.
    """

    rate = 24_000
    is_remote = True

    def __init__(self, settings: RemoteVoiceSettings, provider: Provider, speeds: tuple[float, float] = (1, 1)) -> None:
        self._provider = provider
        self._voice = settings.voice
        provider.voice = settings.voice
        self.speed = settings.speed
        slowest, fastest = speeds
        self._provider_speed = min(max(settings.speed, slowest), fastest)

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        self.warm()
        speeches = streamed(self._speak(text, how), how.cancel)
        return shaped(speeches, self.rate, speedup=self.speed / self._provider_speed)

    def check(self) -> str:
        list(self.synthesize(TRIAL_TEXT))
        return self._provider.place

    def lookahead(self) -> int:
        return 1

    @abstractmethod
    def _attempt(self, text: str, how: Delivery) -> SpeechStream:
        """Makes one request for the text, and yields its speech as that arrives."""

    def _speak(self, text: str, how: Delivery) -> SpeechStream:
        """Returns the speech for the text, from as many attempts as it takes."""

        async def attempt() -> SpeechStream:
            async with aclosing(self._attempt(text, how)) as speeches:
                async for speech in speeches:
                    if len(speech.samples) or speech.word_starts:  # an empty chunk must not rule out a retry
                        yield speech

        return self._provider.stream(attempt)


class HttpSynthesizer(RemoteSynthesizer):
    """The base of a voice that is reached by HTTP."""

    def __init__(self, settings: RemoteVoiceSettings, client: HttpClient, speeds: tuple[float, float] = (1, 1)) -> None:
        super().__init__(settings, client.provider, speeds)
        self._http = client

    def warm(self) -> None:
        self._http.warm()

    async def _request_audio(self, path: str | None = None, **content: Any) -> SpeechStream:
        """Posts a request whose reply is the audio itself, and yields that as it arrives."""
        async with self._http.request(path, **content) as response:
            content_type = response.headers.get("content-type", "")
            media_type = content_type.partition(";")[0].strip().lower()
            if media_type.startswith("text/") or media_type.endswith("json"):
                raise Garbled(f"{media_type} in place of audio")
            decoder = Decoder(self.rate, is_compressed=media_type in ("audio/mpeg", "audio/mp3"))
            async for data in response.aiter_bytes():
                yield Speech(decoder.feed(data))
            yield Speech(decoder.finish())
