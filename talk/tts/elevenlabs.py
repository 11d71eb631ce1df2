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
from talk.net.http import HttpClient
from talk.net.keys import required_key
from talk.net.pcm import Decoder
from talk.net.provider import Provider
from talk.net.websocket import WebSocketPool, received, send
from talk.settings.providers import ElevenLabsSettings
from talk.text.languages import only_language
from talk.tts.elevenlabs_voices import DEFAULT, VOICE_ID, AccountVoice, choose_voice, fetch_voices
from talk.tts.remote import RemoteSynthesizer, SpeechStream
from talk.tts.synthesizer import Delivery, Speech, VoiceEngine
from talk.tts.voices import VoiceInfo

KEEP_ALIVE = json.dumps({"text": " "})
END_OF_TEXT = json.dumps({"text": ""})


class ElevenLabs(RemoteSynthesizer):
    """Sends each text on a socket of its own, which was opened ahead. The voice is an id or a name in the account."""

    def __init__(self, settings: ElevenLabsSettings, folders: Sequence[Path]) -> None:
        self._settings = settings
        self._account = _account_client(settings)
        self._found_voice: AccountVoice | None = None
        provider = self._account.provider
        super().__init__(settings, provider, speeds=(0.7, 1.2))
        hello: dict[str, object] = {"text": " "}
        if self._provider_speed != 1:
            hello["voice_settings"] = {"speed": self._provider_speed}
        headers = {"xi-api-key": provider.key}
        self._sockets = WebSocketPool(provider, self._socket_url, headers, json.dumps(hello), KEEP_ALIVE)

    def voice_name(self) -> str:
        return self._found_voice.name if self._found_voice else ""

    async def _voice_id(self) -> str:
        if VOICE_ID.fullmatch(self._voice):
            return self._voice
        if not self._found_voice:
            self._found_voice = choose_voice(await fetch_voices(self._account), self._voice)
            self._provider.voice = self._found_voice.name
        return self._found_voice.id

    async def _socket_url(self) -> str:
        settings = self._settings
        voice_id = await self._voice_id()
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

    async def _attempt(self, text: str, how: Delivery) -> SpeechStream:
        decoder = Decoder(self.rate)
        aligner = _WordAligner(text)
        async with self._sockets.taken() as socket:
            await send(socket, json.dumps({"text": f"{text} ", "flush": True}), END_OF_TEXT)
            async for frame in received(socket):
                message = json.loads(frame)
                if message.get("error"):
                    raise Fault(int(message.get("code") or POLICY_CLOSE), json.dumps(message))
                samples = decoder.feed(base64.b64decode(message.get("audio") or ""))
                word_starts = tuple(aligner.word_starts(message.get("alignment") or {}))
                yield Speech(samples, word_starts)
                if message.get("isFinal"):
                    return
        raise ConnectionError  # the socket closed before the final message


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


def _account_client(settings: ElevenLabsSettings) -> HttpClient:
    key = required_key(settings.elevenlabs_api_key, "ELEVENLABS_API_KEY")
    provider = Provider(settings, "ElevenLabs", settings.elevenlabs_url, "ELEVENLABS_URL", key, "ELEVENLABS_API_KEY")
    return HttpClient(provider, probe="", headers={"xi-api-key": key})


def _account_voices(settings: ElevenLabsSettings) -> list[VoiceInfo]:
    client = _account_client(settings)
    voices = awaited(client.provider.result(lambda: fetch_voices(client)))
    return [VoiceInfo(voice.name, voice.tone) for voice in voices]


VOICES = [VoiceInfo(DEFAULT, "the first in your account")]
ENGINE = VoiceEngine(ElevenLabsSettings, ElevenLabs, VOICES, account_voices=_account_voices)
