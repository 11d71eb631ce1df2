"""Deepgram's recognizer: speech goes out as it is heard, and interim results come back."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

from websockets.asyncio.client import ClientConnection

from talk.audio.samples import RATE, Samples, silence
from talk.cancel import NEVER, Cancel
from talk.net.event_loop import awaited, loop
from talk.net.faults import Fault
from talk.net.keys import required_key
from talk.net.pcm import pcm_bytes
from talk.net.provider import Provider
from talk.net.websocket import TOUCH_EVERY_S, Message, WebSocketPool, received, send
from talk.settings.providers import DeepgramSettings
from talk.stt.recognizer import Recognizer, RecognizerEngine, RecognizerInputs, Transcript
from talk.text.languages import only_language

KEEP_ALIVE = json.dumps({"type": "KeepAlive"})
FINALIZE = json.dumps({"type": "Finalize"})
CLOSE = json.dumps({"type": "CloseStream"})
LEAD_SAMPLES = RATE // 50  # of silence on a new socket, since KeepAlive holds only one that has had audio
CHUNK_SAMPLES = RATE // 4
FINALIZE_S = 0.8  # an answer to Finalize is not promised; one to CloseStream is
END_TOLERANCE_S = 0.05  # a result that ends this near to the end of the audio covers it all
TERM_BYTES = 500  # the limit is 500 tokens, and no token is under a byte


class _Result(NamedTuple):
    """What Deepgram heard in one span of the audio."""

    text: str
    confidence: float


class Deepgram(Recognizer):
    """Recognizes speech over WebSockets, as it arrives or a segment at a time."""

    def __init__(self, settings: DeepgramSettings, inputs: RecognizerInputs) -> None:
        key = required_key(settings.deepgram_api_key, "DEEPGRAM_API_KEY")
        self._provider = Provider(settings, "Deepgram", settings.deepgram_url, "DEEPGRAM_URL", key, "DEEPGRAM_API_KEY")
        url = self._provider.address(query=_query(settings, inputs.terms), socket=True)
        headers = {"Authorization": f"Token {key}"}
        self._sockets = WebSocketPool(self._provider, url, headers, pcm_bytes(silence(LEAD_SAMPLES)), KEEP_ALIVE)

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


def _query(settings: DeepgramSettings, terms: Sequence[str]) -> dict[str, Any]:
    """Returns the parameters of the socket's address."""
    terms_parameter = "keyterm" if settings.deepgram_model.startswith("nova-3") else "keywords"
    return {
        "model": settings.deepgram_model,
        "encoding": "linear16",
        "sample_rate": RATE,
        "channels": 1,
        "interim_results": "true",
        "punctuate": "true",
        "endpointing": "false",  # the turn policy decides
        "language": only_language(settings.languages) or "multi",
        terms_parameter: _sendable_terms(terms),
    }


def _sendable_terms(terms: Sequence[str]) -> list[str]:
    """Returns as many of the first terms as fit the limit, less those with a comma or a colon."""
    allowed = [term for term in terms if "," not in term and ":" not in term]
    totals_bytes = accumulate(len(term.encode()) + 1 for term in allowed)
    return [term for term, total_bytes in zip(allowed, totals_bytes, strict=True) if total_bytes <= TERM_BYTES]


class _Utterance:
    """Recognizes one utterance as it arrives.

    That usually takes one stream. Another takes over if the speech goes on after that was ended to get its last words.
    """

    def __init__(self, sockets: WebSocketPool, provider: Provider) -> None:
        self._sockets = sockets
        self._provider = provider
        self._streams: list[_Stream] = []

    def add(self, audio: Samples) -> None:
        loop().call_soon_threadsafe(self._add, audio)

    def words(self, final: bool, cancel: Cancel) -> Transcript:
        return awaited(self._words(final), cancel)

    def close(self) -> None:
        loop().call_soon_threadsafe(self._close)

    def _close(self) -> None:
        for stream in self._streams:
            stream.task.cancel()

    def _add(self, audio: Samples) -> None:
        if not self._streams or self._streams[-1].is_ending:
            self._streams.append(_Stream(self._sockets))
        self._streams[-1].add(audio)

    async def _words(self, final: bool) -> Transcript:
        try:
            async with asyncio.timeout(self._provider.timeout_s):
                for stream in self._streams:
                    if stream.task.done():
                        stream.task.result()  # raises its failure, if it had one
                    elif final:
                        await stream.settle()
        except Exception as error:
            raise self._provider.explained(error) from None
        return _joined(self._streams)


class _Stream:
    """Sends audio through one socket, and collects the results. All of it runs on the network's thread."""

    def __init__(self, sockets: WebSocketPool) -> None:
        self._finals: list[_Result] = []
        self._interim: list[_Result] = []  # at most one, for the audio after the final results
        self._outbox: asyncio.Queue[Message] = asyncio.Queue()
        self._sent_s = LEAD_SAMPLES / RATE
        self._finalized_s = self._sent_s  # how much had been sent at the last Finalize
        self._unanswered_finalizes = 0
        self._settled = asyncio.Event()  # set while no more results are to come for the audio so far
        self.is_ending = False
        self.task = asyncio.create_task(self._run(sockets))
        self.task.add_done_callback(lambda _: self._settled.set())

    @property
    def results(self) -> list[_Result]:
        return self._finals + self._interim

    def add(self, audio: Samples) -> None:
        for start in range(0, len(audio), CHUNK_SAMPLES):
            self._outbox.put_nowait(pcm_bytes(audio[start : start + CHUNK_SAMPLES]))
            self._settled.clear()
        self._sent_s += len(audio) / RATE

    async def settle(self) -> None:
        """Waits for final results on all the audio so far. If asking does not bring them, it ends the stream."""
        if not (self.is_ending or self._settled.is_set()):
            self._unanswered_finalizes += 1
            self._finalized_s = self._sent_s
            self._outbox.put_nowait(FINALIZE)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._settled.wait(), FINALIZE_S)
        if self.task.done() or not self._settled.is_set():
            await self.end()

    async def end(self) -> None:
        """Closes the stream, and waits for its last results."""
        if not self.is_ending:
            self.is_ending = True
            self._outbox.put_nowait(CLOSE)
        await asyncio.shield(self.task)

    async def _run(self, sockets: WebSocketPool) -> None:
        """Holds a socket and reads its messages, until the server has confirmed the end of the stream."""
        async with sockets.taken() as socket:
            sender = asyncio.create_task(self._send(socket))
            try:
                async for frame in received(socket):
                    message = json.loads(frame)
                    if message["type"] == "Results":
                        self._take_result(message)
                    elif message["type"] == "Error":
                        raise Fault(400, json.dumps({"error": message.get("description") or message}))
                    elif message["type"] == "Metadata" and self.is_ending:
                        return
            finally:
                sender.cancel()
        if not self.is_ending:
            raise ConnectionError

    async def _send(self, socket: ClientConnection) -> None:
        """Sends whatever comes into the outbox, and keeps the socket alive while nothing does."""
        while True:
            try:
                async with asyncio.timeout(TOUCH_EVERY_S):
                    frame = await self._outbox.get()
            except TimeoutError:
                frame = KEEP_ALIVE
            await send(socket, frame)

    def _take_result(self, message: dict[str, Any]) -> None:
        """Stores a result. An interim one replaces the last interim one; a final one covers only its own span."""
        best = message["channel"]["alternatives"][0]
        text = str(best["transcript"]).strip()
        self._interim = [_Result(text, float(best.get("confidence", 1)))] if text else []
        if not message.get("is_final"):
            return
        self._finals = self.results
        self._interim = []

        answers_last_finalize = False
        if message.get("from_finalize"):
            self._unanswered_finalizes -= 1
            answers_last_finalize = self._unanswered_finalizes == 0 and self._finalized_s == self._sent_s
        if answers_last_finalize or self._reaches_end(message):
            self._settled.set()

    def _reaches_end(self, message: dict[str, Any]) -> bool:
        """Tells whether the result's span runs to the end of the audio that has been sent."""
        end_s: float = message.get("start", 0) + message.get("duration", 0)
        return end_s >= self._sent_s - END_TOLERANCE_S


def _joined(streams: Sequence[_Stream]) -> Transcript:
    """Makes one transcript of all the streams' results, with their mean confidence."""
    results = [result for stream in streams for result in stream.results]
    confidence = sum(result.confidence for result in results) / len(results) if results else 1.0
    return Transcript(" ".join(result.text for result in results), confidence)


ENGINE = RecognizerEngine(DeepgramSettings, Deepgram)
