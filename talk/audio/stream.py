"""The PortAudio streams: one if microphone and speaker are the same device, else one each."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from talk.audio.devices import ROLES, SOUND_SERVERS, Device, Role, cannot_open, portaudio, usable_channels
from talk.audio.pairing import Pairing
from talk.audio.player import Player
from talk.audio.samples import Samples, silence
from talk.errors import TalkError
from talk.log import trace

BLOCK_S = 0.01
LATENCY_S = 0.04
STALLED_CHECKS, CHECK_EVERY_S = 8, 0.25  # counted, so that time for which the process was asleep is no stall
MOST_REOPENINGS = 2


@dataclass(frozen=True)
class Block:
    """What the microphone gave and what went to the speaker meanwhile. One is empty if there is no such device."""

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

    def keep_running(self) -> None:
        """Called often. Mends a stalled device, or raises."""

    def close(self) -> None: ...


class Stream:
    def __init__(self, mic: Device | None, speaker: Device | None) -> None:
        self._mic, self._speaker = mic, speaker
        self.mic_rate, self.speaker_rate = (device.rate if device else 0 for device in (mic, speaker))
        self.latency_s = 0.0
        self.underruns = 0
        self._streams: dict[Role, Any] = {}  # a duplex stream is under the microphone
        self._mic_is_on = True
        self._running = False
        self._quiet_checks: dict[Role, int] = {}
        self._is_speech = False
        self._checked_at = 0.0
        self._reopenings = 0.0  # forgiven little by little while all is well

    @property
    def follows_system(self) -> bool:
        """Whether a sound server stands between, which finds new devices by itself."""
        return all(device and device.name in SOUND_SERVERS for device in (self._mic or self._speaker, self._speaker))

    def start(self, player: Player, deliver: Callable[[Block], None]) -> None:
        self._player, self._deliver = player, deliver
        self._running = True
        self._open_missing()

    def switch_mic(self, on: bool) -> None:
        """Off, the device is really closed, and the system's indicator goes out."""
        self._mic_is_on = on
        if self._running:
            for role in ROLES if self._is_duplex else ROLES[:1]:
                self._close(role)
            self._open_missing()

    @property
    def _is_duplex(self) -> bool:
        """Behind a sound server are two devices. As one stream, a late speaker would cost the microphone samples."""
        mic, speaker = self._mic, self._speaker
        return bool(mic and speaker and mic.index == speaker.index and mic.name not in SOUND_SERVERS)

    def _open_missing(self) -> None:
        self._pairing = Pairing(self.mic_rate or 1, self.speaker_rate)
        mic, speaker = self._mic if self._mic_is_on else None, self._speaker
        self._quiet_checks = {device.role: 0 for device in (mic, speaker) if device}
        if mic and speaker and self._is_duplex:
            self._open(portaudio().Stream, self._exchange, mic, speaker)
            return
        if speaker and "speaker" not in self._streams:
            self._open(portaudio().OutputStream, self._play, speaker)
        if mic:
            self._open(portaudio().InputStream, self._capture, mic)

    def _open(self, kind: Any, callback: Callable[..., None], *devices: Device) -> None:
        trace("opening %s", devices)
        channels, rate = [usable_channels(device) for device in devices], devices[0].rate
        try:
            stream = kind(
                device=devices[0].index,
                channels=channels if channels[1:] else channels[0],
                samplerate=rate,
                blocksize=round(rate * BLOCK_S),
                latency=LATENCY_S,
                dtype="float32",
                callback=callback,
            )
            self._streams[devices[0].role] = stream
            stream.start()
        except portaudio().PortAudioError as error:
            raise cannot_open(devices[0], error) from None
        self.latency_s = max(self.latency_s, float(np.max(stream.latency)))

    def keep_running(self) -> None:
        if time.monotonic() - self._checked_at < CHECK_EVERY_S:
            return
        self._checked_at = time.monotonic()
        for role, count in self._quiet_checks.items():
            self._quiet_checks[role] += 1
            if count > STALLED_CHECKS:
                self._reopenings += 1
                if self._reopenings > MOST_REOPENINGS:
                    raise TalkError(f"the {role} has stopped", "Check its cable and the sound server, then try again.")
                self.close()
                self.start(self._player, self._deliver)
                return
        self._reopenings = max(self._reopenings - 0.01, 0)

    def close(self) -> None:
        self._running = False
        for role in ROLES:
            self._close(role)

    def _close(self, role: Role) -> None:
        if stream := self._streams.pop(role, None):
            stream.close()

    def _fill(self, out: Samples, status: Any) -> Samples:
        samples, self._is_speech = self._player.fill(len(out))
        out[:] = samples[:, None]
        self.underruns += bool(status.output_underflow and self._is_speech)
        self._quiet_checks["speaker"] = 0
        return samples

    def _mono(self, captured: Samples) -> Samples:
        self._quiet_checks["microphone"] = 0
        return np.asarray(captured.mean(axis=1))

    def _exchange(self, captured: Samples, out: Samples, _count: int, _time: object, status: Any) -> None:
        self._deliver(Block(self._mono(captured), self._fill(out, status), self._is_speech))

    def _play(self, out: Samples, _count: int, _time: object, status: Any) -> None:
        samples = self._fill(out, status)
        if self._mic and self._mic_is_on:
            self._pairing.played(samples)
        else:
            self._deliver(Block(silence(), samples, self._is_speech))

    def _capture(self, captured: Samples, _count: int, _time: object, _status: Any) -> None:
        for mic, played in self._pairing.captured(self._mono(captured)):
            self._deliver(Block(mic, played, self._is_speech))
