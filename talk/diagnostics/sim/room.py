"""Stands in for the audio devices. The microphone hears noise, a scripted user and an echo of the speaker."""

import threading
import time
from collections.abc import Callable, Iterator

import numpy as np

from talk.audio.device.duplex import AudioBlock, DeviceChange
from talk.audio.device.selection import Role
from talk.audio.player import Player
from talk.audio.samples import Fifo, Samples, rms
from talk.diagnostics.sim.acoustics import BLOCK_S, NO_FAULTS, Acoustics, Faults

REFLECTIONS = ((0, 1.0), (5, 0.4), (13, -0.28), (31, 0.16), (53, -0.09), (89, 0.04))  # ms after the first, gain
NOISE_RMS = 1e-3
VOICE_RMS = 0.06
AUDIBLE_RMS = 0.004
SILENCE_RMS = 1e-4  # a quieter recording is amplified no further
LONGEST_DELAY_MS = 1000


class Room:
    """A simulated microphone and speaker, and the echo between them.

    Its `script` is advanced once for each block. A `paced` room steps itself in real time; otherwise, whoever drives
    the clock calls `step`.
    """

    is_real = False
    follows_system = True
    resting = False

    def __init__(
        self,
        echo: float = 0.35,
        echo_ms: float = 120,
        rate: int = 48_000,
        paced: bool = True,
        faults: Faults = NO_FAULTS,
    ) -> None:
        self.mic_rate = rate
        self.speaker_rate = rate
        self.latency_s = 0.0
        self.underruns = 0
        self.overruns = 0
        self.lost_s: dict[Role, float] = {}
        self.echo = echo  # its gain
        self.echo_ms = echo_ms
        self.script: Iterator[None] = iter(())
        self.finished = False  # the script has run out
        self.now = 0.0
        self.sounded_s = 0.0  # of audible speech from the speaker
        self.tape: Callable[[Samples], None] = lambda _: None  # gets both sides of the conversation, mixed
        self._paced = paced
        self._closed = threading.Event()
        self._block_size = round(rate * BLOCK_S)
        self._acoustics = Acoustics(rate, REFLECTIONS, faults)
        self._voice = Fifo()
        self._random = np.random.default_rng(0)
        self._player = Player()
        self._deliver: Callable[[AudioBlock], None] = lambda _: None

    def start(self, player: Player, deliver: Callable[[AudioBlock], None]) -> None:
        self._player = player
        self._deliver = deliver
        self._thread = threading.Thread(target=self._keep_pace, daemon=True)
        self._thread.start()

    def name(self, role: Role) -> str:
        return f"simulated {role}"

    def switch_mic(self, on: bool) -> None:
        """Does nothing. Nobody can see an indicator here, and the audio session ignores the blocks."""

    def expect_zeros(self) -> None:
        """Does nothing, as nothing waits for this microphone."""

    def keep_running(self, user_talks: bool) -> Iterator[DeviceChange]:
        return iter(())

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def say(self, audio: Samples, down_db: float = 0.0) -> Iterator[None]:
        """A step of a script: someone says this, so far below an ordinary level. It lasts until they have finished."""
        gain = 10 ** (-down_db / 20) * VOICE_RMS / max(rms(audio), SILENCE_RMS)
        self._voice.put(audio * gain)
        while len(self._voice):
            yield

    def wait(self, seconds: float) -> Iterator[None]:
        """A step of a script: it lets that much time pass."""
        until = self.now + seconds
        while self.now < until:
            yield

    def step(self) -> None:
        """Advances the script, plays one block, and delivers what the microphone heard meanwhile."""
        try:
            next(self.script)
            self.finished = False
        except StopIteration:
            self.finished = True
        played, is_speech = self._player.fill(self._block_size)
        voice = self._voice.take(self._block_size)
        echo = self.echo * self._acoustics.echo_of(played, self.echo_ms)
        noise = self._random.normal(0, NOISE_RMS, self._block_size)
        mic = self._acoustics.captured(voice + echo + noise)
        self.now += BLOCK_S
        if is_speech and rms(played) > AUDIBLE_RMS:
            self.sounded_s += BLOCK_S
        self.tape(voice + played)
        self._deliver(AudioBlock(mic, played, is_speech))

    def _keep_pace(self) -> None:
        """Steps a paced room in real time, until it is closed."""
        began = time.monotonic()
        while self._paced:
            ahead_s = began + self.now - time.monotonic()
            if self._closed.wait(ahead_s):
                return
            self.step()
