"""VibeVoice, whose speech route answers only when it is done: its WebSocket streams, where the server has one."""

from contextlib import aclosing

from talk.net.faults import Fault
from talk.net.pcm import Decoder
from talk.net.websocket import opened, received
from talk.tts.openai import SpeechServer
from talk.tts.remote import Sound
from talk.tts.synthesizer import Delivery, Speech


class VibeVoice(SpeechServer):
    _streams = True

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
