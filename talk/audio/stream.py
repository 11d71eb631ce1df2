"""The PortAudio streams: one if microphone and speaker are the same device, else one each."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from talk.audio.devices import Device, cannot_open, portaudio, usable_channels
from talk.audio.player import Player
from talk.audio.samples import Samples, silence

BLOCK_S = 0.01
OUTPUT_LATENCY_S = 0.04
INPUT_LATENCY_S = 0.04


@dataclass(frozen=True)
class Block:
    """What the microphone gave, with what went to the speaker since the block before. Either can be empty."""

    mic: Samples
    played: Samples
    is_speech: bool


class Audio(Protocol):
    """A microphone, a speaker or both. A rate is 0 for the one that is absent."""

    mic_rate: int
    speaker_rate: int
    latency_s: float
    underruns: int

    def start(self, player: Player, deliver: Callable[[Block], None]) -> None: ...

    def close(self) -> None: ...


class Stream:
    def __init__(self, mic: Device | None, speaker: Device | None) -> None:
        self._mic, self._speaker = mic, speaker
        self.mic_rate, self.speaker_rate = (device.rate if device else 0 for device in (mic, speaker))
        self.latency_s = 0.0
        self.underruns = 0
        self._streams: list[Any] = []
        self._unpaired: deque[tuple[Samples, bool]] = deque()

    def start(self, player: Player, deliver: Callable[[Block], None]) -> None:
        self._player, self._deliver = player, deliver
        sd, mic, speaker = portaudio(), self._mic, self._speaker
        if mic and speaker and mic.index == speaker.index:
            self._open(sd.Stream, self._exchange, mic, speaker)
            return
        if speaker:
            self._open(sd.OutputStream, self._play, speaker)
        if mic:
            self._open(sd.InputStream, self._capture, mic)

    def _open(self, kind: Any, callback: Callable[..., None], *devices: Device) -> None:
        def each(value: Callable[[Device], object]) -> object:
            return value(devices[0]) if len(devices) == 1 else tuple(map(value, devices))

        sd = portaudio()
        try:
            stream = kind(
                device=each(lambda device: device.index),
                channels=each(usable_channels),
                latency=each(lambda device: OUTPUT_LATENCY_S if device.role == "speaker" else INPUT_LATENCY_S),
                samplerate=devices[0].rate,
                blocksize=round(devices[0].rate * BLOCK_S),
                dtype="float32",
                callback=callback,
            )
            self._streams.append(stream)
            stream.start()
        except sd.PortAudioError as error:
            raise cannot_open(devices[0], error) from None
        self.latency_s = max(self.latency_s, float(np.max(stream.latency)))

    def close(self) -> None:
        while self._streams:
            self._streams.pop().close()

    def _exchange(self, captured: Samples, out: Samples, count: int, time: object, status: Any) -> None:
        self._play(out, count, time, status)
        self._capture(captured, count, time, status)

    def _play(self, out: Samples, count: int, _time: object, status: Any) -> None:
        samples, is_speech = self._player.fill(count)
        out[:] = samples[:, None]
        self.underruns += bool(status.output_underflow and is_speech)
        if self._mic:
            self._unpaired.append((samples, is_speech))
        else:
            self._deliver(Block(silence(), samples, is_speech))

    def _capture(self, captured: Samples, _count: int, _time: object, _status: Any) -> None:
        played = [self._unpaired.popleft() for _ in range(len(self._unpaired))]
        samples = np.concatenate([silence(), *(samples for samples, _ in played)])
        self._deliver(Block(captured.mean(axis=1), samples, any(is_speech for _, is_speech in played)))
