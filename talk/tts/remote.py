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

Sound = AsyncGenerator[Speech]


class RemoteSynthesizer(Synthesizer):
    rate = 24_000
    is_remote = True

    def __init__(self, settings: RemoteVoiceSettings, provider: Provider, speeds: tuple[float, float] = (1, 1)) -> None:
        """`speeds` are the least and most that the provider offers. talk makes up the rest."""
        self._provider = provider
        self.speed = settings.speed
        self._asked_speed = min(max(settings.speed, speeds[0]), speeds[1])
        self._voice = provider.voice = settings.voice

    def synthesize(self, text: str, how: Delivery = PLAIN) -> Iterator[Speech]:
        self.warm()
        return shaped(streamed(self._speak(text, how), how.cancel), self.rate, self.speed / self._asked_speed)

    def lookahead(self) -> int:
        return 1

    @abstractmethod
    def _attempt(self, text: str, how: Delivery) -> Sound: ...

    def _speak(self, text: str, how: Delivery) -> Sound:
        async def audible() -> Sound:
            async with aclosing(self._attempt(text, how)) as sound:
                async for speech in sound:
                    if len(speech.samples) or speech.word_starts:
                        yield speech

        return self._provider.persisted(audible)


class HttpSynthesizer(RemoteSynthesizer):
    def __init__(self, settings: RemoteVoiceSettings, web: HttpClient, speeds: tuple[float, float] = (1, 1)) -> None:
        super().__init__(settings, web.provider, speeds)
        self._http = web

    def warm(self) -> None:
        self._http.warm()

    def check(self) -> str:
        return self._http.check()

    async def _audio(self, path: str | None = None, **content: Any) -> Sound:
        """Of a request whose reply is the audio itself."""
        async with self._http.request(path, **content) as response:
            kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
            if kind.startswith("text/") or kind.endswith("json"):
                raise Garbled(f"{kind} in place of audio")
            decoder = Decoder(self.rate, is_packed=kind in ("audio/mpeg", "audio/mp3"))
            async for data in response.aiter_bytes():
                yield Speech(decoder.feed(data))
            yield Speech(decoder.finish())
