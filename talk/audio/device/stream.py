"""One PortAudio stream in one direction, and what its callbacks show of the device's health."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any, NamedTuple

from talk.audio.device.selection import Device, cannot_open, portaudio, usable_channels
from talk.audio.samples import FRAME_S, Samples
from talk.log import trace

BLOCK_S = FRAME_S / 2  # waking up costs more than the work, so they are no shorter
SMALLEST_BUFFER_S = 2 * BLOCK_S
CAPTURE_BUFFER_S = 3 * BLOCK_S  # with more, PortAudio reads two blocks at a time, and an interruption waits
LARGEST_BUFFER_S = 0.4
SUSPENDED_GAP_S = 0.5  # between callbacks; a longer one means that the process was stopped, which no buffer mends
TROUBLE_LASTS_S = 10  # a second dropout within this time makes the buffer grow
GROWN_LASTS_S = 600  # without a dropout, after which it shrinks again
GROWTH_OVER_SIZE = 1.5
GROWTH_OVER_GAP = 1.6
LEAST_LOSS_S = 1e-4  # so that no dropout is reported as a loss of 0
ENDS_WITHIN_S = 0.5  # or the stream has stalled, and no callback will come to end it
CLOSES_WITHIN_S = 2.0  # or a stalled stream is left behind
CHECK_EVERY_S = 0.25
# Counted, so that time for which the process was stopped is no stall. A headset takes seconds to change its profile.
STALLED_CHECKS = 8
OPENING_CHECKS = 20
STANDARD_RATES = (8000, 11_025, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000)
RATE_SPAN_S = 0.7  # over which the real rate is measured
RATE_TOLERANCE = 0.04  # between a measured rate and a standard one
LEAST_RATE_ERROR = 0.2  # that overrules the rate that a device states


@dataclass
class _Buffer:
    """A buffer's size. It grows at a second dropout soon after a first, and is reset after long without one."""

    grown_s: float = 0.0
    troubled_at: float = -GROWN_LASTS_S

    def note_dropout(self, gap_s: float, size_s: float, now: float) -> None:
        """Notes that callbacks came `gap_s` apart, which was too late for a buffer of `size_s`."""
        if gap_s >= SUSPENDED_GAP_S:
            return
        if now - self.troubled_at < TROUBLE_LASTS_S:
            wanted_s = max(self.grown_s, GROWTH_OVER_SIZE * size_s, GROWTH_OVER_GAP * gap_s)
            self.grown_s = min(wanted_s, LARGEST_BUFFER_S)
        self.troubled_at = now

    def size_s(self, device: Device) -> float:
        """Returns the size that the device should have now."""
        if time.monotonic() - self.troubled_at > GROWN_LASTS_S:
            self.grown_s = 0.0
        smallest_s = SMALLEST_BUFFER_S if device.role == "speaker" else CAPTURE_BUFFER_S
        return max(smallest_s, device.latency_s, self.grown_s)


_buffers: dict[tuple[str, str], _Buffer] = {}  # outlive an opening, so that the service need not learn each time


class _Progress(NamedTuple):
    """How far the stream had come at some moment."""

    at: float
    samples: int
    dropouts: int


class DeviceStream:
    """An open device, which counts its samples and dropouts in order to tell when it needs attention."""

    def __init__(self, device: Device, exchange: Callable[[Samples, float], bool]) -> None:
        """Opens and starts the device.

        `exchange` reads or fills each block, on PortAudio's thread. It also gets the seconds that were lost before the
        block, and returns whether such a loss matters.
        """
        self.device = device
        self.rate = device.rate
        self.samples = 0  # exchanged so far
        self._exchange = exchange
        self._buffer = _buffers.setdefault((device.role, device.name), _Buffer())
        self._size_s = self._buffer.size_s(device)
        self._dropouts = 0
        self._last_dropout_at = 0.0
        self._gaps_s: deque[float] = deque(maxlen=3)  # a dropout may be reported a callback or two after its cause
        self._last_callback = (0.0, 0)  # its time and the samples before it, together, as another thread reads them
        self._samples_at_last_check = 0
        self._stalled_checks = 0
        self._grace_checks = OPENING_CHECKS
        self._span_start = _Progress(0.0, 0, 0)
        self._last_span_rate: int | None = None
        self._is_ending = False
        self._ended = Event()
        trace("opening %s with a buffer of %.0f ms", device, 1000 * self._size_s)
        self._open()

    def _open(self) -> None:
        device = self.device
        sd = portaudio()
        stream_class = sd.InputStream if device.role == "microphone" else sd.OutputStream
        try:
            self._stream = stream_class(
                device=device.index,
                channels=usable_channels(device),
                samplerate=device.rate,
                blocksize=round(device.rate * BLOCK_S),
                latency=self._size_s,
                dtype="float32",
                callback=self._on_block,
                finished_callback=self._ended.set,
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
        """Has the callback end the stream first. On macOS, stopping it from outside can deadlock (PortAudio #1174)."""
        self._is_ending = True
        if not self._is_active() or self._ended.wait(ENDS_WITHIN_S):
            self._stream.close()
            return
        # libpulse can deadlock a stream's thread as its server dies, and closing waits for that thread for good.
        closing = Thread(target=self._stream.close, name="closing a stalled stream", daemon=True)
        closing.start()
        closing.join(CLOSES_WITHIN_S)

    def _is_active(self) -> bool:
        try:
            return bool(self._stream.active)
        except portaudio().PortAudioError:
            return False

    def expect_stall(self) -> None:
        """Lets the callbacks stop for a few seconds without the device counting as lost."""
        self._grace_checks = OPENING_CHECKS

    @property
    def is_too_small(self) -> bool:
        """Whether it should be reopened with a larger buffer."""
        return self._buffer.size_s(self.device) > self._size_s

    @property
    def is_too_large(self) -> bool:
        """Whether it could be reopened with a smaller buffer."""
        return self._buffer.size_s(self.device) < self._size_s

    def has_stopped(self) -> bool:
        """Says whether the device has gone. Call it every `CHECK_EVERY_S`.

        Some hosts end the stream of such a device, and others only stop calling back.
        """
        if self.samples == self._samples_at_last_check:
            self._stalled_checks += 1
        else:
            self._stalled_checks = 0
        self._samples_at_last_check = self.samples
        self._grace_checks -= 1
        has_stalled = self._stalled_checks > STALLED_CHECKS and self._grace_checks < 0
        return has_stalled or not self._is_active()

    def correct_rate(self) -> bool:
        """Takes the rate at which the samples really come, once two spans in a row have shown the same one.

        Returns whether the rate has changed.
        """
        start = self._span_start
        end = _Progress(*self._last_callback, self._dropouts)
        if end.at - start.at < RATE_SPAN_S:
            return False
        self._span_start = end
        rate = self._rate_between(start, end)
        is_confirmed = rate == self._last_span_rate
        self._last_span_rate = rate
        if rate is None or rate == self.rate or not is_confirmed:
            return False
        trace("the %s runs at %d Hz", self.device.role, rate)
        self.rate = rate
        return True

    def _rate_between(self, start: _Progress, end: _Progress) -> int | None:
        """Returns the standard rate that this span shows, or None if the span is no reason to change the rate."""
        if end.dropouts != start.dropouts:
            return None
        measured = (end.samples - start.samples) / (end.at - start.at)
        nearest = min(STANDARD_RATES, key=lambda rate: abs(measured / rate - 1))
        is_standard = abs(measured / nearest - 1) < RATE_TOLERANCE
        # A starved device loses samples too, so a small shortfall does not overrule the rate that it states.
        is_far_off = abs(nearest / self.rate - 1) > LEAST_RATE_ERROR
        was_corrected = self.rate != self.device.rate
        return nearest if is_standard and (is_far_off or was_corrected) else None

    def _on_block(self, block: Samples, count: int, _time: object, status: Any) -> None:
        """Serves as PortAudio's callback."""
        if self._is_ending:
            block.fill(0)  # a speaker may still play it
            raise portaudio().CallbackAbort
        now = time.monotonic()
        last_at, _ = self._last_callback
        gap_s = now - last_at if self.samples else 0.0
        self._gaps_s.append(gap_s)
        self._last_callback = (now, self.samples)
        self.samples += count
        host_reports_dropout = status and (status.output_underflow or status.input_overflow)
        if host_reports_dropout or gap_s > SUSPENDED_GAP_S:
            self._exchange_after_dropout(block, now)
        else:
            self._exchange(block, 0.0)

    def _exchange_after_dropout(self, block: Samples, now: float) -> None:
        gap_s = max(self._gaps_s)
        self._gaps_s.clear()
        self._dropouts += 1
        lost_s = max(gap_s - self.latency_s, LEAST_LOSS_S)
        loss_matters = self._exchange(block, lost_s)
        is_new_dropout = now - self._last_dropout_at > self._size_s
        if loss_matters and is_new_dropout:
            self._last_dropout_at = now
            self._buffer.note_dropout(gap_s, self._size_s, now)
