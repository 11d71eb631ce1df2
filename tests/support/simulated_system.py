"""A machine with no sound server, on the virtual clock: PortAudio's module, the system's devices, and the room.

Its behaviours are those that the systems' and PortAudio's documents and bug reports describe.
"""

import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from talk.audio.device import aligner, duplex, microphone_start, selection, stream, system_devices
from talk.audio.samples import RATE, Fifo, silence
from talk.diagnostics.sim.room import Room

OUTPUT_LATENCY_S = 0.05


class PortAudioError(Exception):
    pass


class CallbackAbort(Exception):
    pass


class SimulatedSystem:
    """Stands in for `sounddevice`. `devices` are (name, host, is_input), and the first of each kind is the default."""

    PortAudioError, CallbackAbort = PortAudioError, CallbackAbort

    def __init__(self):
        self.room = Room(rate=RATE, paced=False)
        self.devices = [("Built-in Microphone", "Core Audio", True), ("Built-in Speakers", "Core Audio", False)]
        self.zeros_s = 0.0  # that a microphone gives as it opens, while its headset plays nothing either
        self.drift_ppm = 0.0  # by which the microphone's clock is fast
        self.bursts = [1]  # how many blocks come at once, in turn
        self.starts = 0
        self.closed_while_running = 0  # which can deadlock on macOS
        self.streams = []
        self.room._player = self
        self.room._deliver = self._hear
        self._heard = silence(1)
        self._phase = 0.0
        self._initialize()

    # PortAudio, whose list of devices is as old as its start.

    def _initialize(self):
        self.starts += 1
        self._listed = list(self.devices)
        real = [(index, is_input) for index, (name, _, is_input) in enumerate(self._listed) if "Mapper" not in name]
        first = {"input" if is_input else "output": index for index, is_input in reversed(real)}
        self.default = SimpleNamespace(device=first)

    def _terminate(self):
        assert not self.streams

    def query_devices(self):
        shared = {"default_samplerate": RATE, "default_low_input_latency": 0.01, "default_low_output_latency": 0.01}
        return [
            {"index": index, "name": name, "hostapi": host, **shared}
            | {"max_input_channels": int(is_input), "max_output_channels": int(not is_input)}
            for index, (name, host, is_input) in enumerate(self._listed)
        ]

    def query_hostapis(self, host):
        return {"name": host}

    def check_input_settings(self, *_, **__):
        pass

    check_output_settings = check_input_settings

    def InputStream(self, device, **options):
        return Stream(self, device, *self._listed[device], **options)

    OutputStream = InputStream

    # The room.

    def opened(self, is_input):
        return next((each for each in self.streams if each.is_input == is_input and each.active), None)

    def _is_switching_profile(self):
        mic = self.opened(is_input=True)
        return mic is not None and self.room.now < mic.opened_at + self.zeros_s

    def fill(self, count):
        speaker = self.opened(is_input=False)
        if not speaker:
            return silence(count), False
        while speaker.active and len(speaker.queue) < OUTPUT_LATENCY_S * RATE:
            speaker.call_back()
        played = speaker.queue.take(count)
        return played * (not self._is_switching_profile()), True

    def _hear(self, block):
        mic = self.opened(is_input=True)
        if not mic:
            return
        mic.queue.put(self._on_microphones_clock(block.mic) * (not self._is_switching_profile()))
        if len(mic.queue) >= mic.next_burst * mic.block_size:
            mic.call_back()

    def _on_microphones_clock(self, samples):
        if not self.drift_ppm:
            return samples
        self._heard = np.concatenate([self._heard[-1:], samples])
        step = 1 / (1 + self.drift_ppm / 1e6)
        positions = np.arange(self._phase, len(samples), step)
        self._phase = positions[-1] + step - len(samples)
        return np.interp(positions, np.arange(len(self._heard)), self._heard).astype(np.float32)

    # Core Audio and Windows' own lists, which are always current.

    def _names(self, is_input):
        return [name for name, _, kind in self.devices if kind == is_input and "Mapper" not in name]

    def AudioObjectSetPropertyData(self, *_):
        return 0

    def AudioObjectGetPropertyData(self, _object, address, _qualifier_size, _qualifier, size, ids):
        inputs, outputs = self._names(True), self._names(False)
        names = {b"dev#": inputs + outputs, b"dIn ": inputs[:1], b"dOut": outputs[:1]}[address[0].to_bytes(4)]
        ids[: len(names)] = [sum(name.encode()) for name in names]
        size.contents.value = 4 * len(names)
        return 0

    def winmm(self):
        functions = {}
        for direction, is_input in (("In", True), ("Out", False)):

            def describe(number, capabilities, size, is_input=is_input):
                name = self._names(is_input)[number.value][:31]
                capabilities.contents.name[: len(name)] = [ord(letter) for letter in name]

            functions[f"wave{direction}GetNumDevs"] = lambda is_input=is_input: len(self._names(is_input))
            functions[f"wave{direction}GetDevCapsW"] = describe
            functions[f"wave{direction}Message"] = lambda *_: 0  # device 0 is the preferred one
        return SimpleNamespace(**functions)


class Stream:
    latency = OUTPUT_LATENCY_S

    def __init__(self, system, device, name, _host, is_input, blocksize, callback, finished_callback=None, **_):
        self.device = device
        self.name, self.is_input, self.block_size = name, is_input, blocksize
        self.queue, self.active, self.opened_at = Fifo(), False, system.room.now
        self._system, self._callback, self._finished = system, callback, finished_callback
        self._calls = 0

    @property
    def next_burst(self):
        return self._system.bursts[self._calls % len(self._system.bursts)]

    def start(self):
        self.active = True
        self._system.streams.append(self)

    def call_back(self):
        for _ in range(self.next_burst):
            block = (self.queue.take(self.block_size) if self.is_input else silence(self.block_size))[:, None]
            try:
                self._callback(block, self.block_size, None, None)
            except CallbackAbort:
                self.active = False
                return self._finished()
            if not self.is_input:
                self.queue.put(block[:, 0])
        self._calls += 1
        return None

    def close(self):
        self._system.closed_while_running += self.active
        self._system.streams.remove(self)


@pytest.fixture
def system(monkeypatch):
    """A Mac. To make it Windows, set `system_devices.SYSTEM`."""
    simulated = SimulatedSystem()
    room = simulated.room

    class Event(threading.Event):
        def wait(self, timeout):
            deadline = room.now + timeout
            while not self.is_set() and room.now < deadline:
                room.step()
            return self.is_set()

    monkeypatch.setitem(sys.modules, "sounddevice", simulated)
    clock = SimpleNamespace(monotonic=lambda: room.now)
    for module in (duplex, stream, microphone_start):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(duplex, "StreamAligner", lambda *rates: aligner.StreamAligner(*rates, clock.monotonic))
    monkeypatch.setattr(stream, "Event", Event)
    monkeypatch.setattr(stream, "_buffers", {})
    monkeypatch.setattr(microphone_start, "_starts_quickly", {})
    monkeypatch.setattr(microphone_start, "_has_given_zeros", set())
    monkeypatch.setattr(selection, "_listed_from", None)
    monkeypatch.setattr(system_devices, "SYSTEM", system_devices.core_audio)
    monkeypatch.setattr(system_devices.core_audio, "_library", lambda: simulated)
    monkeypatch.setattr(system_devices.winmm, "_library", simulated.winmm)
    selection.portaudio.cache_clear()
    yield simulated
    selection.portaudio.cache_clear()
    selection.usable_channels.cache_clear()
