"""VibeVoice, whose speech route answers only when it is done: its WebSocket streams, where the server has one."""

from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path

from websockets.asyncio.client import ClientConnection

from talk.net.faults import Fault
from talk.net.pcm import Decoder
from talk.net.websocket import open_socket, received
from talk.settings.providers import SpeechServerSettings
from talk.tts.openai import SpeechServer
from talk.tts.openai_presets import PRESETS
from talk.tts.remote import SpeechStream
from talk.tts.synthesizer import Delivery, Speech, VoiceEngine


class VibeVoice(SpeechServer):
    """Speaks through the server's WebSocket, or through its speech route if it refuses the socket."""

    def __init__(self, settings: SpeechServerSettings, folders: Sequence[Path]) -> None:
        super().__init__(settings, PRESETS["vibevoice"])
        self._may_stream = True

    async def _attempt(self, text: str, how: Delivery) -> SpeechStream:
        socket = await self._open_stream(text)
        if not socket:
            async with aclosing(super()._attempt(text, how)) as speeches:
                async for speech in speeches:
                    yield speech
            return
        try:
            decoder = Decoder(self.rate)
            async for frame in received(socket):
                if isinstance(frame, bytes):  # the others are its log
                    yield Speech(decoder.feed(frame))
        finally:
            socket.transport.abort()

    async def _open_stream(self, text: str) -> ClientConnection | None:
        """Opens a socket that streams the text's speech, or returns None if the server refuses."""
        if not self._may_stream:
            return None
        query = {"text": text}
        if self._voice:
            query["voice"] = self._voice
        url = self._provider.address(f"{self._root}/stream", query, socket=True)
        try:
            return await open_socket(self._provider, url)
        except Fault as fault:
            self._may_stream = fault.kind == "busy"  # any other refusal would come again
            return None


ENGINE = VoiceEngine(SpeechServerSettings, VibeVoice, PRESETS["vibevoice"].voices)
