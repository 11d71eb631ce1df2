"""One PortAudio stream in one direction, and what its callbacks show of the device's health."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from talk.audio.device.selection import Device, cannot_open, portaudio, usable_channels
from talk.audio.samples import FRAME_S, Samples
from talk.log import trace

BLOCK_S = FRAME_S / 2  # waking up costs more than the work, so they are no shorter
SMALLEST_BUFFER_S = 2 * BLOCK_S
CAPTURE_BUFFER_S = 3 * BLOCK_S  # with more, PortAudio reads two blocks at a time, and an interruption waits
LARGEST_BUFFER_S = 0.4
ASLEEP_S = 0.5  # between callbacks, which no buffer mends
TROUBLE_LASTS_S, GROWN_LASTS_S = 10, 600
CHECK_EVERY_S = 0.25
# Counted, so that time for which the process was asleep is no stall. A headset takes seconds to change its profile.
STALLED_CHECKS, OPENING_CHECKS = 8, 20
RATES = (8000, 11_025, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000)
TIMED_S = 0.7


@dataclass
class _Buffer:
    """Grows to fit the callbacks' lateness. One mishap is forgiven, and so in time is a bad spell."""

    grown_s: float = 0.0
    troubled_at: float = -GROWN_LASTS_S

    def note(self, gap_s: float, size_s: float, now: float) -> None:
        if gap_s < ASLEEP_S:
            if now - self.troubled_at < TROUBLE_LASTS_S:
                self.grown_s = min(max(self.grown_s, 1.5 * size_s, 1.6 * gap_s), LARGEST_BUFFER_S)
            self.troubled_at = now

    def size_s(self, device: Device) -> float:
        if time.monotonic() - self.troubled_at > GROWN_LASTS_S:
            self.grown_s = 0.0
        smallest = SMALLEST_BUFFER_S if device.role == "speaker" else CAPTURE_BUFFER_S
        return max(smallest, device.latency_s, self.grown_s)


_buffers: dict[tuple[str, str], _Buffer] = {}  # outlive an opening, so that the service need not learn each time


class DeviceStream:
    """`exchange` reads or fills a block, on PortAudio's thread. It gets the seconds lost, and says if they matter."""

    def __init__(self, device: Device, exchange: Callable[[Samples, float], bool]) -> None:
        self.device, self.rate, self._exchange = device, device.rate, exchange
        self._buffer = _buffers.setdefault((device.role, device.name), _Buffer())
        self._size_s = self._buffer.size_s(device)
        self.samples = self._mishaps = 0
        self._mishap_at = 0.0
        self._gaps_s: deque[float] = deque(maxlen=3)  # a mishap may be reported a callback or two after its cause
        self._checked_samples = self._quiet_checks = self._grace = 0
        self._mark = (0.0, 0)  # a callback's time, and the samples before it
        self._timed_from, self._timed_rate = (*self._mark, 0), 0
        self.expect_stall()
        trace("opening %s with a buffer of %.0f ms", device, 1000 * self._size_s)
        sd = portaudio()
        try:
            self._stream = (sd.InputStream if device.role == "microphone" else sd.OutputStream)(
                device=device.index,
                channels=usable_channels(device),
                samplerate=device.rate,
                blocksize=round(device.rate * BLOCK_S),
                latency=self._size_s,
                dtype="float32",
                callback=self._call,
            )
        except sd.PortAudioError as error:
            raise cannot_open(device, error) from None
        self.latency_s = float(self._stream.latency)
        try:
            self._stream.start()
        except sd.PortAudioError as error:
            self.close()
            raise cannot_open(device, error) from None

    def close(self) -> None:
        self._stream.close()

    def expect_stall(self) -> None:
        self._grace = OPENING_CHECKS

    @property
    def is_too_small(self) -> bool:
        return self._buffer.size_s(self.device) > self._size_s

    @property
    def is_too_large(self) -> bool:
        return self._buffer.size_s(self.device) < self._size_s

    def has_stopped(self) -> bool:
        """Call it every `CHECK_EVERY_S`. Some hosts end the stream of a device that has gone; others fall silent."""
        self._quiet_checks = self._quiet_checks + 1 if self.samples == self._checked_samples else 0
        self._checked_samples, self._grace = self.samples, self._grace - 1
        try:
            return not self._stream.active or (self._quiet_checks > STALLED_CHECKS and self._grace < 0)
        except portaudio().PortAudioError:
            return True

    def corrects_rate(self) -> bool:
        """Takes the rate at which the samples really come, once two spans in a row have shown the same one."""
        (at, samples), (began, samples_before, mishaps) = self._mark, self._timed_from
        if at - began < TIMED_S:
            return False
        self._timed_from = (at, samples, self._mishaps)
        measured = (samples - samples_before) / (at - began)
        rate = min(RATES, key=lambda each: abs(measured / each - 1))
        # A starved device loses samples too, so a small shortfall does not overrule the rate that it states.
        is_far = self.rate != self.device.rate or abs(rate / self.rate - 1) > 0.2
        is_sure = is_far and abs(measured / rate - 1) < 0.04 and mishaps == self._mishaps
        before, self._timed_rate = self._timed_rate, rate if is_sure else 0
        if not (is_sure and rate == before != self.rate):
            return False
        trace("the %s runs at %d Hz", self.device.role, rate)
        self.rate = rate
        return True

    def _call(self, block: Samples, count: int, _time: object, status: Any) -> None:
        now = time.monotonic()
        self._gaps_s.append(now - self._mark[0] if self.samples else 0.0)
        self._mark = (now, self.samples)
        self.samples += count
        if not ((status and (status.output_underflow or status.input_overflow)) or self._gaps_s[-1] > ASLEEP_S):
            self._exchange(block, 0.0)
            return
        gap_s = max(self._gaps_s)
        self._gaps_s.clear()
        self._mishaps += 1
        if self._exchange(block, max(gap_s - self.latency_s, 1e-4)) and now - self._mishap_at > self._size_s:
            self._mishap_at = now
            self._buffer.note(gap_s, self._size_s, now)
