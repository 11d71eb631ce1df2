"""A virtual room for measuring any voice program from the outside.

A private PulseAudio server gives the program under test a default speaker and microphone,
which it opens as it would real ones. The room feeds the microphone with noise, with whatever
`say` is given and with an echo of the speaker, and records all of it on one sample clock.

Needs Debian's pulseaudio, pulseaudio-utils, libasound2-plugins and libportaudio2.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from talk.diagnostics.sim.acoustics import NO_FAULTS, Acoustics, Faults

RATE = 48_000
HOP = 480
SPEAKER, MIC, VOICE = range(3)  # the tape's channels; VOICE is the user alone
AUDIBLE = 0.004  # RMS of a hop above which the speaker counts as sounding
MOST_UNSENT = 6 * HOP * 8  # bytes on their way to the microphone
REFLECTIONS = ((0, 1.0), (7, 0.45), (19, -0.3), (37, 0.18), (61, -0.1), (97, 0.05))  # ms, gain

SERVER = """\
load-module module-native-protocol-unix socket={socket} auth-anonymous=1
load-module module-null-sink sink_name=world rate=48000 format=float32le norewinds=1 \
channels=3 channel_map=aux0,aux1,aux2
load-module module-remap-sink sink_name=speaker master=world remix=no \
channels=1 master_channel_map=aux0 channel_map=mono
load-module module-remap-source source_name=mic master=world.monitor remix=no \
channels=1 master_channel_map=aux1 channel_map=mono
set-default-sink speaker
set-default-source mic
"""


def levels(audio: np.ndarray) -> np.ndarray:
    """RMS of each 10 ms hop."""
    return np.sqrt((audio[: len(audio) // HOP * HOP].reshape(-1, HOP) ** 2).mean(axis=1))


def load(path: str | Path, rms: float = 0.06) -> np.ndarray:
    """A recording at the room's rate and a talker's level, cut to its first and last sound."""
    audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
    audio = soxr.resample(audio.mean(axis=1), rate, RATE)
    level = levels(audio)
    loud = np.flatnonzero(level > 0.08 * np.percentile(level, 95))
    audio = audio[max(loud[0] - 3, 0) * HOP : (loud[-1] + 1) * HOP]
    return audio * (rms / np.sqrt((audio**2).mean()))


def add_fault_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clipping", action="store_true", help="the speaker clips, and the microphone is 12 dB up")
    parser.add_argument("--drift-ppm", type=float, default=0.0, help="between the speaker's clock and the microphone's")
    parser.add_argument("--moving", action="store_true", help="the echo path keeps changing")
    parser.add_argument("--response", type=Path, help="an audio file with a room's measured impulse response")


def chosen_faults(args: argparse.Namespace) -> Faults:
    return Faults(args.clipping, args.drift_ppm, args.moving, args.response)


@dataclass(frozen=True)
class Span:
    """Seconds on the room's clock."""

    start: float
    end: float


class Room:
    """`echo` is the speaker's gain at the microphone: 0 is headphones, 0.35 a laptop.

    The echo arrives `echo_ms` later than the room's own buffers allow, which is about 100 ms.
    """

    def __init__(
        self, echo: float = 0.0, echo_ms: int = 20, noise_db: float = -60.0, faults: Faults = NO_FAULTS
    ) -> None:
        self.echo, self.echo_ms, self.noise_db = echo, echo_ms, noise_db
        self.dropped_s = 0.0  # of the microphone's sound, which the machine was too busy to pass on
        self._acoustics = Acoustics(RATE, REFLECTIONS, faults)
        self._hops: list[np.ndarray] = []
        self._speech = np.zeros(0, np.float32)
        self._lock = threading.Lock()
        self._is_closing = False

    def __enter__(self) -> Room:
        self._folder = tempfile.TemporaryDirectory(prefix="room")
        folder = Path(self._folder.name)
        socket = folder / "socket"
        (folder / "server.pa").write_text(SERVER.format(socket=socket))
        self.env = {"PULSE_SERVER": f"unix:{socket}"}
        env = {**os.environ, **self.env, "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}

        def start(*command: str, **pipes: int) -> subprocess.Popen[bytes]:
            first = ("nice", "-n", "-15")  # a sound card is never short of CPU
            return subprocess.Popen(first + command, env=env, stderr=subprocess.DEVNULL, bufsize=0, **pipes)

        self._server = start("pulseaudio", "-nF", str(folder / "server.pa"), "--exit-idle-time=-1", "--use-pid-file=no")
        deadline = time.monotonic() + 10
        while subprocess.run(["pactl", "get-source-mute", "mic"], env=env, capture_output=True).returncode:
            if time.monotonic() > deadline:
                self._server.terminate()
                raise RuntimeError("PulseAudio did not start")
            time.sleep(0.05)
        raw = ("--raw", "--format=float32le", f"--rate={RATE}", "--no-remix")
        self._capture = start(
            "parec",
            *raw,
            "-d",
            "world.monitor",
            "--channels=3",
            "--channel-map=aux0,aux1,aux2",
            "--latency-msec=10",
            stdout=subprocess.PIPE,
        )
        self._mouth = start(
            "pacat",
            *raw,
            "-d",
            "world",
            "--channels=2",
            "--channel-map=aux1,aux2",
            "--latency-msec=60",
            stdin=subprocess.PIPE,
        )
        threading.Thread(target=self._run, daemon=True).start()
        self.wait(0.5)
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closing = True
        for process in (self._capture, self._mouth, self._server):
            process.terminate()
            process.wait()
        self._folder.cleanup()

    def _run(self) -> None:
        import fcntl  # here, since the tests import this file on Windows too
        import termios

        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), -15 if os.geteuid() == 0 else 0)
        random = np.random.default_rng(0)
        ear = os.fdopen(os.dup(self._capture.stdout.fileno()), "rb")
        is_fed = False
        while len(raw := ear.read(HOP * 12)) == HOP * 12:
            hop = np.frombuffer(raw, np.float32).reshape(HOP, 3)
            self._hops.append(hop)
            # The room's noise is never exactly zero, so zeros are where the server ran out of sound.
            gap = HOP - np.count_nonzero(hop[:, MIC])
            if is_fed and gap > 1 and not self._is_closing:
                self.dropped_s += gap / RATE
            is_fed = is_fed or not gap
            echo = self._acoustics.echo_of(hop[:, SPEAKER], self.echo_ms)
            unsent = int.from_bytes(fcntl.ioctl(self._mouth.stdin, termios.FIONREAD, bytes(4)), sys.byteorder)
            if unsent > MOST_UNSENT:  # after being starved it catches up, or the echo would stay seconds late for good
                continue
            with self._lock:
                voice, self._speech = self._speech[:HOP], self._speech[HOP:]
            voice = np.pad(voice, (0, HOP - len(voice)))
            noise = random.normal(0, 10 ** (self.noise_db / 20), HOP)
            mic = self._acoustics.captured(voice + self.echo * echo + noise)
            try:
                self._mouth.stdin.write(np.stack([mic, voice], axis=1).astype(np.float32).tobytes())
            except BrokenPipeError:
                return

    @property
    def now(self) -> float:
        return len(self._hops) * HOP / RATE

    def pactl(self, *arguments: str) -> str:
        return subprocess.check_output(["pactl", *arguments], env={**os.environ, **self.env}, text=True)

    def add_microphone(self, name: str) -> None:
        """Plugs in another, which hears the same as the first."""
        wiring = "master=world.monitor remix=no channels=1 master_channel_map=aux1 channel_map=mono"
        self.pactl("load-module", "module-remap-source", f"source_name={name}", *wiring.split())

    def microphone_open(self) -> bool:
        def listing(kind: str) -> list[list[str]]:
            return [line.split() for line in self.pactl("list", "short", kind).splitlines()]

        mic = next(row[0] for row in listing("sources") if row[1] == "mic")
        return any(row[1] == mic for row in listing("source-outputs"))

    def tape(self, since: float = 0.0) -> np.ndarray:
        return np.concatenate([np.zeros((0, 3), np.float32), *self._hops[round(since * 100) :]])

    def wait(self, seconds: float) -> None:
        until, deadline = self.now + seconds, time.monotonic() + seconds + 10
        while self.now < until:
            if time.monotonic() > deadline:
                raise RuntimeError("the room's clock stopped")
            time.sleep(0.005)

    def say(self, audio: np.ndarray) -> Span:
        """Speak into the room, and return when the microphone got the first and last sample."""
        asked = self.now
        with self._lock:
            self._speech = audio.astype(np.float32)
        self.wait(len(audio) / RATE + 0.2)
        heard = np.flatnonzero(self.tape(asked)[:, VOICE])
        return Span(asked + int(heard[0]) / RATE, asked + int(heard[-1]) / RATE)

    def sounding(self, since: float) -> np.ndarray:
        """The times since then at which the speaker was audible."""
        return since + np.flatnonzero(levels(self.tape(since)[:, SPEAKER]) > AUDIBLE) / 100

    def first_sound(self, since: float, timeout: float = 10.0) -> float | None:
        while not len(times := self.sounding(since)) and self.now < since + timeout:
            self.wait(0.1)
        return float(times[0]) if len(times) else None

    def last_sound(self, since: float, quiet: float = 1.0, timeout: float = 60.0) -> float:
        """Wait until the speaker has been silent for `quiet` seconds; return when it stopped."""
        while self.now - (last := max(self.sounding(since), default=since)) < quiet and self.now < since + timeout:
            self.wait(0.1)
        return float(last)
