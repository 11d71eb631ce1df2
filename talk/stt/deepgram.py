"""Deepgram's recognizer: speech goes out as it is heard, and interim results come back."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from websockets.asyncio.client import ClientConnection

from talk.audio.samples import RATE, Samples, silence
from talk.cancel import NEVER, Cancel
from talk.net.event_loop import awaited, loop
from talk.net.faults import Fault
from talk.net.keys import required_key
from talk.net.pcm import pcm_bytes
from talk.net.provider import Provider
from talk.net.websocket import TOUCH_EVERY_S, Frame, WebSocketPool, received, send
from talk.settings.providers import DeepgramSettings
from talk.stt.recognizer import Recognizer, RecognizerEngine, RecognizerInputs, Transcript
from talk.text.languages import only_language

KEEP_ALIVE, FINALIZE, CLOSE = (json.dumps({"type": name}) for name in ("KeepAlive", "Finalize", "CloseStream"))
LEAD = RATE // 50  # samples of silence on a new socket, since KeepAlive holds only one that has had audio
FRAME = RATE // 4
FINALIZE_S = 0.8  # an answer to Finalize is not promised; one to CloseStream is
COVERED_S = 0.05
TERM_BYTES = 500  # the limit is 500 tokens, and no token is under a byte


class Deepgram(Recognizer):
    def __init__(self, settings: DeepgramSettings, inputs: RecognizerInputs) -> None:
        key = required_key(settings.deepgram_api_key, "DEEPGRAM_API_KEY")
        self._provider = Provider(settings, "Deepgram", settings.deepgram_url, "DEEPGRAM_URL", key, "DEEPGRAM_API_KEY")
        terms = [term for term in inputs.terms if not {",", ":"} & set(term)]
        sizes = accumulate(len(term.encode()) + 1 for term in terms)
        query = {
            "model": settings.deepgram_model,
            "encoding": "linear16",
            "sample_rate": RATE,
            "channels": 1,
            "interim_results": "true",
            "punctuate": "true",
            "endpointing": "false",  # the turn policy decides
            "language": only_language(settings.languages) or "multi",
            "keyterm" if settings.deepgram_model.startswith("nova-3") else "keywords": [
                term for term, size in zip(terms, sizes, strict=True) if size <= TERM_BYTES
            ],
        }
        url, headers = self._provider.address(query=query, socket=True), {"Authorization": f"Token {key}"}
        self._sockets = WebSocketPool(self._provider, url, headers, pcm_bytes(silence(LEAD)), KEEP_ALIVE)

    def warm(self) -> None:
        self._sockets.warm()

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        async def attempt() -> Transcript:
            stream = _Stream(self._sockets)
            stream.add(audio)
            try:
                await stream.end()
            finally:
                stream.task.cancel()
            return _joined([stream])

        # It takes audio little faster than it is spoken.
        return awaited(self._provider.result(attempt, extra_s=len(audio) / RATE), cancel)

    def open_stream(self) -> _Utterance:
        return _Utterance(self._sockets, self._provider)

    def check(self) -> str:
        self.transcribe(silence(), Transcript(), NEVER)
        return self._provider.place


class _Utterance:
    """Usually one stream. Another takes over if the speech goes on after that was ended to get its last words."""

    def __init__(self, sockets: WebSocketPool, provider: Provider) -> None:
        self._sockets, self._provider = sockets, provider
        self._streams: list[_Stream] = []

    def add(self, audio: Samples) -> None:
        loop().call_soon_threadsafe(self._add, audio)

    def words(self, final: bool, cancel: Cancel) -> Transcript:
        return awaited(self._words(final), cancel)

    def close(self) -> None:
        loop().call_soon_threadsafe(lambda: [stream.task.cancel() for stream in self._streams])

    def _add(self, audio: Samples) -> None:
        if not self._streams or self._streams[-1].is_ending:
            self._streams.append(_Stream(self._sockets))
        self._streams[-1].add(audio)

    async def _words(self, final: bool) -> Transcript:
        try:
            async with asyncio.timeout(self._provider.timeout_s):
                for stream in self._streams:
                    if stream.task.done():
                        stream.task.result()
                    elif final:
                        await stream.settle()
        except Exception as error:
            raise self._provider.explained(error) from None
        return _joined(self._streams)


class _Stream:
    """One socket. All of it runs on the network's thread."""

    def __init__(self, sockets: WebSocketPool) -> None:
        self._finals: list[tuple[str, float]] = []
        self._interim: list[tuple[str, float]] = []
        self._outbox: asyncio.Queue[Frame] = asyncio.Queue()
        self._sent_s = self._finalized_s = LEAD / RATE
        self._unanswered = 0
        self._settled = asyncio.Event()
        self.is_ending = False
        self.task = asyncio.create_task(self._run(sockets))
        self.task.add_done_callback(lambda _: self._settled.set())

    @property
    def results(self) -> list[tuple[str, float]]:
        return self._finals + self._interim

    def add(self, audio: Samples) -> None:
        for at in range(0, len(audio), FRAME):
            self._outbox.put_nowait(pcm_bytes(audio[at : at + FRAME]))
            self._settled.clear()
        self._sent_s += len(audio) / RATE

    async def settle(self) -> None:
        if not (self.is_ending or self._settled.is_set()):
            self._unanswered += 1
            self._finalized_s = self._sent_s
            self._outbox.put_nowait(FINALIZE)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._settled.wait(), FINALIZE_S)
        if self.task.done() or not self._settled.is_set():
            await self.end()

    async def end(self) -> None:
        if not self.is_ending:
            self.is_ending = True
            self._outbox.put_nowait(CLOSE)
        await asyncio.shield(self.task)

    async def _run(self, sockets: WebSocketPool) -> None:
        async with sockets.taken() as socket:
            sender = asyncio.create_task(self._send(socket))
            try:
                async for frame in received(socket):
                    message = json.loads(frame)
                    if message["type"] == "Results":
                        self._take(message)
                    elif message["type"] == "Error":
                        raise Fault(400, json.dumps({"error": message.get("description") or message}))
                    elif message["type"] == "Metadata" and self.is_ending:
                        return
            finally:
                sender.cancel()
        if not self.is_ending:
            raise ConnectionError

    async def _send(self, socket: ClientConnection) -> None:
        while True:
            try:
                async with asyncio.timeout(TOUCH_EVERY_S):
                    frame = await self._outbox.get()
            except TimeoutError:
                frame = KEEP_ALIVE
            await send(socket, frame)

    def _take(self, message: dict[str, Any]) -> None:
        best = message["channel"]["alternatives"][0]
        text = str(best["transcript"]).strip()
        self._interim = [(text, float(best.get("confidence", 1)))] if text else []
        if message.get("is_final"):  # it covers only its own span
            self._finals, self._interim = self.results, []
            answers = bool(message.get("from_finalize"))
            self._unanswered -= answers
            is_last_answer = answers and not self._unanswered and self._finalized_s == self._sent_s
            if is_last_answer or message.get("start", 0) + message.get("duration", 0) >= self._sent_s - COVERED_S:
                self._settled.set()


def _joined(streams: Sequence[_Stream]) -> Transcript:
    results = [result for stream in streams for result in stream.results]
    confidence = sum(confidence for _, confidence in results) / len(results) if results else 1.0
    return Transcript(" ".join(text for text, _ in results), confidence)


ENGINE = RecognizerEngine(DeepgramSettings, Deepgram)
