"""ElevenLabs' voices, over a WebSocket that also tells when each letter is said."""

import base64
import json
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from talk.net.event_loop import awaited
from talk.net.faults import POLICY_CLOSE, Fault
from talk.net.keys import required_key
from talk.net.pcm import Decoder
from talk.net.provider import Provider
from talk.net.websocket import WebSocketPool, received, send
from talk.settings.providers import ElevenLabsSettings
from talk.text.languages import only_language
from talk.tts.remote import RemoteSynthesizer, SpeechStream
from talk.tts.synthesizer import PLAIN, Delivery, Speech, VoiceEngine
from talk.tts.voices import VoiceInfo


class _StockVoice(NamedTuple):
    id: str
    tone: str


STOCK_VOICES = {
    "George": _StockVoice("JBFqnCBsd6RMkjVDRZzb", "warm, British"),
    "Sarah": _StockVoice("EXAVITQu4vr4xnSDxMaL", "reassuring, American"),
    "Daniel": _StockVoice("onwK4e9ZLuTAKqWW03F9", "steady, British"),
    "Jessica": _StockVoice("cgSgspJ2msm6clMCkdW9", "playful, American"),
}
VOICES = [VoiceInfo(name, voice.tone) for name, voice in STOCK_VOICES.items()]
KEEP_ALIVE = json.dumps({"text": " "})
END_OF_TEXT = json.dumps({"text": ""})


class ElevenLabs(RemoteSynthesizer):
    """Sends each text on a socket of its own, which was opened ahead. The voice is a stock voice's name, or an id."""

    def __init__(self, settings: ElevenLabsSettings, folders: Sequence[Path]) -> None:
        key = required_key(settings.elevenlabs_api_key, "ELEVENLABS_API_KEY")
        provider = Provider(
            settings, "ElevenLabs", settings.elevenlabs_url, "ELEVENLABS_URL", key, "ELEVENLABS_API_KEY"
        )
        super().__init__(settings, provider, speeds=(0.7, 1.2))
        hello: dict[str, object] = {"text": " "}
        if self._provider_speed != 1:
            hello["voice_settings"] = {"speed": self._provider_speed}
        url = self._socket_url(settings)
        self._sockets = WebSocketPool(provider, url, {"xi-api-key": key}, json.dumps(hello), KEEP_ALIVE)

    def _socket_url(self, settings: ElevenLabsSettings) -> str:
        stock_voice = STOCK_VOICES.get(self._voice.capitalize())
        voice_id = stock_voice.id if stock_voice else self._voice
        base = self._provider.url.path or "/v1"
        path = f"{base}/text-to-speech/{quote(voice_id, safe='')}/stream-input"
        query = {
            "model_id": settings.elevenlabs_model,
            "output_format": f"pcm_{self.rate}",
            "auto_mode": "true",
            "sync_alignment": "true",
        }
        language = only_language(settings.languages)
        if language and settings.elevenlabs_model.endswith("v2_5"):  # other models refuse it
            query["language_code"] = language
        return self._provider.address(path, query, socket=True)

    def warm(self) -> None:
        self._sockets.warm()

    def check(self) -> str:
        async def say_nothing() -> bool:  # it accepts any socket, and only then looks at the key and the voice
            async for _ in self._attempt("", PLAIN):
                pass
            return True

        awaited(self._provider.result(say_nothing))
        return self._provider.place

    async def _attempt(self, text: str, how: Delivery) -> SpeechStream:
        decoder = Decoder(self.rate)
        aligner = _WordAligner(text)
        async with self._sockets.taken() as socket:
            if text:
                await send(socket, json.dumps({"text": f"{text} ", "flush": True}))
            await send(socket, END_OF_TEXT)
            async for frame in received(socket):
                message = json.loads(frame)
                if message.get("error"):
                    raise Fault(int(message.get("code") or POLICY_CLOSE), json.dumps(message))
                samples = decoder.feed(base64.b64decode(message.get("audio") or ""))
                word_starts = tuple(aligner.word_starts(message.get("alignment") or {}))
                yield Speech(samples, word_starts)
                if message.get("isFinal"):
                    return
        if text:  # the socket closed before the final message
            raise ConnectionError


class _WordAligner:
    """Finds words by counting letters, since the spaces at the edges of a chunk come and go."""

    def __init__(self, text: str) -> None:
        *first_letters, _ = accumulate(map(len, text.split()), initial=0)
        self._first_letters = deque(first_letters)  # of the words still to come, as indices that skip spaces
        self._letters_seen = 0

    def word_starts(self, alignment: dict[str, Any]) -> Iterator[float]:
        """Yields the time, in seconds into a chunk of audio, of each word that starts in it."""
        letters = alignment.get("chars") or ()
        starts_ms = alignment.get("charStartTimesMs") or ()
        for letter, start_ms in zip(letters, starts_ms, strict=False):
            self._letters_seen += len(letter.strip())
            while self._first_letters and self._first_letters[0] < self._letters_seen:
                self._first_letters.popleft()
                yield start_ms / 1000


ENGINE = VoiceEngine(ElevenLabsSettings, ElevenLabs, VOICES)
