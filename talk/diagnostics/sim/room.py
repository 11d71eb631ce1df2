"""A room in place of the audio device: its microphone hears noise, a scripted user and an echo of the speaker."""

import threading
import time
from collections.abc import Callable, Iterator

import numpy as np

from talk.audio.device.duplex import AudioBlock, DeviceChange
from talk.audio.device.selection import Role
from talk.audio.player import Player
from talk.audio.samples import Fifo, Samples, rms, silence

REFLECTIONS = ((0, 1.0), (5, 0.4), (13, -0.28), (31, 0.16), (53, -0.09), (89, 0.04))  # ms after the first, gain
BLOCK_S = 0.01
NOISE = 1e-3
VOICE_LEVEL = 0.06
AUDIBLE = 0.004
LONGEST_DELAY_MS = 1000


class Room:
    """`script` is advanced once for each block. Unless `paced`, whoever drives the clock calls `step`."""

    is_real, follows_system, resting = False, True, False

    def __init__(self, echo: float = 0.35, echo_ms: float = 120, rate: int = 48_000, paced: bool = True) -> None:
        self.mic_rate = self.speaker_rate = rate
        self.latency_s, self.underruns = 0.0, 0
        self.lost_s: dict[Role, float] = {}
        self.echo, self.echo_ms = echo, echo_ms
        self.script: Iterator[None] = iter(())
        self.finished = False
        self.now = self.sounded_s = 0.0
        self.tape: Callable[[Samples], None] = lambda _: None
        self._paced, self._closed = paced, threading.Event()
        self._count = round(rate * BLOCK_S)
        self._history = silence(rate * (LONGEST_DELAY_MS + 200) // 1000)
        dull = np.hanning(rate // 6000 + 3)[1:-1]
        self._dull = dull / dull.sum()
        self._voice = Fifo()
        self._random = np.random.default_rng(0)
        self._player = Player()
        self._deliver: Callable[[AudioBlock], None] = lambda _: None

    def start(self, player: Player, deliver: Callable[[AudioBlock], None]) -> None:
        self._player, self._deliver = player, deliver
        self._thread = threading.Thread(target=self._keep_pace, daemon=True)
        self._thread.start()

    def name(self, role: Role) -> str:
        return f"simulated {role}"

    def switch_mic(self, on: bool) -> None:
        """Nobody can see an indicator here; the conductor ignores the blocks."""

    def keep_running(self, user_talks: bool) -> Iterator[DeviceChange]:
        return iter(())

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def say(self, audio: Samples) -> Iterator[None]:
        self._voice.put(audio * (VOICE_LEVEL / max(rms(audio), 1e-4)))
        while len(self._voice):
            yield

    def wait(self, seconds: float) -> Iterator[None]:
        until = self.now + seconds
        while self.now < until:
            yield

    def step(self) -> None:
        self.finished = next(self.script, True) is True
        played, is_speech = self._player.fill(self._count)
        voice = self._voice.take(self._count)
        mic = voice + self.echo * self._echo_of(played) + self._random.normal(0, NOISE, self._count)
        self.now += BLOCK_S
        self.sounded_s += BLOCK_S * (is_speech and rms(played) > AUDIBLE)
        self.tape(voice + played)
        self._deliver(AudioBlock(mic.astype(np.float32), played, is_speech))

    def _echo_of(self, played: Samples) -> Samples:
        """Through a small speaker that distorts when loud and has no treble, then off the walls."""
        self._history = np.concatenate([self._history[self._count :], np.tanh(1.5 * played) / 1.5])
        arriving = silence(self._count + len(self._dull) - 1)
        for ms, gain in REFLECTIONS:
            end = len(self._history) - round((self.echo_ms + ms) * self.mic_rate / 1000)
            arriving += gain * self._history[end - len(arriving) : end]
        return np.asarray(np.convolve(arriving, self._dull, "valid"), np.float32)

    def _keep_pace(self) -> None:
        began = time.monotonic()
        while self._paced and not self._closed.wait(began + self.now - time.monotonic()):
            self.step()
