"""ElevenLabs' voices, over a WebSocket that also tells when each letter is said."""

import base64
import json
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import quote

from talk.net.event_loop import awaited
from talk.net.faults import POLICY_CLOSE, Fault
from talk.net.keys import required_key
from talk.net.pcm import Decoder
from talk.net.provider import Provider
from talk.net.websocket import WebSocketPool, received, send
from talk.settings.providers import ElevenLabsSettings
from talk.text.languages import only_language
from talk.tts.remote import RemoteSynthesizer, Sound
from talk.tts.synthesizer import PLAIN, Delivery, Speech, VoiceEngine
from talk.tts.voices import VoiceInfo

STOCK = {
    "George": ("JBFqnCBsd6RMkjVDRZzb", "warm, British"),
    "Sarah": ("EXAVITQu4vr4xnSDxMaL", "reassuring, American"),
    "Daniel": ("onwK4e9ZLuTAKqWW03F9", "steady, British"),
    "Jessica": ("cgSgspJ2msm6clMCkdW9", "playful, American"),
}
END = json.dumps({"text": ""})

VOICES = [VoiceInfo(name, tone) for name, (_, tone) in STOCK.items()]


class ElevenLabs(RemoteSynthesizer):
    def __init__(self, settings: ElevenLabsSettings, folders: Sequence[Path]) -> None:
        key = required_key(settings.elevenlabs_api_key, "ELEVENLABS_API_KEY")
        provider = Provider(
            settings, "ElevenLabs", settings.elevenlabs_url, "ELEVENLABS_URL", key, "ELEVENLABS_API_KEY"
        )
        super().__init__(settings, provider, speeds=(0.7, 1.2))
        voice = STOCK.get(self._voice.capitalize(), [self._voice])[0]
        query = {"model_id": settings.elevenlabs_model, "output_format": f"pcm_{self.rate}"}
        query |= {"auto_mode": "true", "sync_alignment": "true"}
        if (language := only_language(settings.languages)) and settings.elevenlabs_model.endswith("v2_5"):
            query["language_code"] = language  # other models refuse it
        path = f"{provider.url.path or '/v1'}/text-to-speech/{quote(voice, safe='')}/stream-input"
        idle = {"text": " "}
        hello = idle | ({"voice_settings": {"speed": self._asked_speed}} if self._asked_speed != 1 else {})
        url = provider.address(path, query, socket=True)
        self._sockets = WebSocketPool(provider, url, {"xi-api-key": key}, json.dumps(hello), json.dumps(idle))

    def warm(self) -> None:
        self._sockets.warm()

    def check(self) -> str:
        async def say_nothing() -> bool:  # it accepts any socket, and only then looks at the key and the voice
            async for _ in self._attempt("", PLAIN):
                pass
            return True

        awaited(self._provider.result(say_nothing))
        return self._provider.place

    async def _attempt(self, text: str, how: Delivery) -> Sound:
        decoder, words = Decoder(self.rate), _Words(text)
        async with self._sockets.taken() as socket:
            await send(socket, *([json.dumps({"text": f"{text} ", "flush": True})] if text else []), END)
            async for frame in received(socket):
                message = json.loads(frame)
                if message.get("error"):
                    raise Fault(int(message.get("code") or POLICY_CLOSE), json.dumps(message))
                samples = decoder.feed(base64.b64decode(message.get("audio") or ""))
                yield Speech(samples, tuple(words.starts(message.get("alignment") or {})))
                if message.get("isFinal"):
                    return
        if text:
            raise ConnectionError


class _Words:
    """Finds words by counting letters, since the spaces at the edges of a chunk come and go."""

    def __init__(self, text: str) -> None:
        self._firsts = deque([0, *accumulate(map(len, text.split()))][:-1])
        self._letters = 0

    def starts(self, alignment: dict[str, Any]) -> Iterator[float]:
        for letter, at_ms in zip(alignment.get("chars") or (), alignment.get("charStartTimesMs") or (), strict=False):
            self._letters += len(letter.strip())
            while self._firsts and self._firsts[0] < self._letters:
                self._firsts.popleft()
                yield at_ms / 1000


ENGINE = VoiceEngine(ElevenLabsSettings, ElevenLabs, VOICES)
