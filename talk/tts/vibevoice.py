"""VibeVoice, whose speech route answers only when it is done: its WebSocket streams, where the server has one."""

from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from talk.net.faults import Fault
from talk.net.pcm import Decoder
from talk.net.websocket import opened, received
from talk.settings.providers import SpeechServerSettings
from talk.tts.openai import SpeechServer
from talk.tts.openai_presets import PRESETS
from talk.tts.remote import Sound
from talk.tts.synthesizer import Delivery, Speech, VoiceEngine


class VibeVoice(SpeechServer):
    def __init__(self, settings: SpeechServerSettings, folders: Sequence[Path]) -> None:
        super().__init__(settings, PRESETS["vibevoice"])
        self._streams = True

    async def _attempt(self, text: str, how: Delivery) -> Sound:
        query = {"text": text} | ({"voice": self._voice} if self._voice else {})
        url = self._provider.address(f"{self._root}/stream", query, socket=True)
        try:
            socket = await opened(self._provider, url) if self._streams else None
        except Fault as fault:
            self._streams, socket = fault.kind == "busy", None
        if not socket:
            async with aclosing(super()._attempt(text, how)) as sound:
                async for speech in sound:
                    yield speech
            return
        try:
            decoder = Decoder(self.rate)
            async for frame in received(socket):
                if isinstance(frame, bytes):  # the others are its log
                    yield Speech(decoder.feed(frame))
        finally:
            socket.transport.abort()


ENGINE = VoiceEngine(SpeechServerSettings, VibeVoice, PRESETS["vibevoice"].voices)
