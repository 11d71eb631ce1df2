"""Keeps what was played in step with what was captured, when they come from two streams with two clocks.

Every sample added or dropped moves the echo, which the canceller must then learn again. So jitter is waited out, and
a difference that lasts is corrected only in silence. If it cannot wait for that, the speaker is asked to pause.
"""

import math
import time
from collections import deque
from collections.abc import Callable
from statistics import median_low

import numpy as np

from talk.audio.samples import Fifo, Samples, silence
from talk.log import trace

# How far the played sound runs ahead. It must stay under the devices' latency, or an echo would reach the
# canceller before its source. To run behind costs only that wait.
AIMED_LEAD_S = 0.012
USUAL_LEADS_S, BEARABLE_LEADS_S = (-0.012, 0.025), (-0.1, 0.045)
HEAD_START_S = 0.02  # for a sound that starts before the lead has been watched
WATCHED_S = 0.25
ECHO_LASTS_S, DRIFT_WAITS_S = 0.5, 1.0  # of silence, before a correction that is urgent and one that is not
LONGEST_PAUSE_S = 1.0  # or a speaker that never stopped slipping would never be heard
SLIP_S = 0.01  # less may be no more than the host's jitter


class StreamAligner:
    """`played` belongs to the speaker's thread, `note_loss` to both, and the rest to the microphone's."""

    def __init__(self, mic_rate: int, speaker_rate: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.rates = (mic_rate, speaker_rate)
        self._clock = clock  # samples are no measure of time after a stall, when both streams catch up in a rush
        self._rate, self._ratio = speaker_rate, speaker_rate / mic_rate
        self._arrived: deque[Samples] = deque()
        self._played = Fifo()
        self._captured: deque[tuple[Samples, int]] = deque()  # each with the count of played samples that it spans
        self._given = self._spent = 0  # played samples: in all, and spanned or dropped
        self._leads: deque[int] = deque()
        self._fraction = 0.0
        self._has_sounded = False  # until then there is no echo to move, and it can aim for the middle of its range
        self._silent_from = -math.inf
        self._astray_from = math.inf
        self.has_moved_echo = False  # for the caller to clear

    @property
    def waiting_s(self) -> float:
        return sum(len(mic) for mic, _ in self._captured) / self.rates[0]

    @property
    def is_astray(self) -> bool:
        """The speaker must play silence for as long as this holds."""
        return self._astray_from < math.inf

    def played(self, samples: Samples) -> None:
        if samples.any():
            self._has_sounded, self._silent_from = True, math.inf
        elif self._silent_from == math.inf:
            self._silent_from = self._clock()
        self._arrived.append(samples)
        self._given += len(samples)

    def note_loss(self, seconds: float) -> None:
        """One of the devices has skipped about so much."""
        if seconds > SLIP_S or self.is_astray:
            self._go_astray()
            if self._clock() - self._astray_from < LONGEST_PAUSE_S:
                # The leads so far are from before it, and must first pass out of the watched span.
                self._silent_from = max(self._silent_from, self._clock() + WATCHED_S - ECHO_LASTS_S)
        elif self._silent_s >= ECHO_LASTS_S:
            self._start_afresh()

    def captured(self, samples: Samples) -> None:
        count, self._fraction = divmod(self._fraction + len(samples) * self._ratio + 1e-6, 1)
        self._captured.append((samples, int(count)))
        self._spent += int(count)
        self._watch(round(WATCHED_S * self.rates[0] / len(samples)))

    def paired(self) -> tuple[Samples, Samples] | None:
        """As much of the microphone's sound as can now be paired, with what was played meanwhile."""
        self._take_arrivals()
        mic, span = [], 0
        while self._captured and span + self._captured[0][1] <= len(self._played):
            samples, count = self._captured.popleft()
            mic.append(samples)
            span += count
        return (np.concatenate(mic), self._played.take(span)) if mic else None

    def unpaired(self) -> list[Samples]:
        """Gives up the microphone's sound that still waits for a speaker that has gone."""
        waiting, self._captured = self._captured, deque()
        self._spent -= sum(count for _, count in waiting)
        return [samples for samples, _ in waiting]

    @property
    def _silent_s(self) -> float:
        return self._clock() - self._silent_from

    def _take_arrivals(self) -> None:
        self._played.put(*[self._arrived.popleft() for _ in range(len(self._arrived))])

    def _watch(self, count: int) -> None:
        self._leads.append(self._given - self._spent)
        while len(self._leads) > count:
            self._leads.popleft()
        if len(self._leads) < count:
            return
        if self._silent_s < ECHO_LASTS_S:
            if not self._touches(*BEARABLE_LEADS_S):
                self._go_astray()
        elif self.is_astray or self._has_drifted():
            trace("realigning a speaker that is %d to %d samples ahead", min(self._leads), max(self._leads))
            self._align()
            self._start_afresh()
            self._astray_from = math.inf
        elif not self._has_sounded:
            self._align()

    def _has_drifted(self) -> bool:
        return self._has_sounded and self._silent_s >= DRIFT_WAITS_S and not self._touches(*USUAL_LEADS_S)

    def _touches(self, least_s: float, most_s: float) -> bool:
        return max(self._leads) >= least_s * self._rate and min(self._leads) <= most_s * self._rate

    def _go_astray(self) -> None:
        self._astray_from = min(self._astray_from, self._clock())
        self._silent_from = min(self._silent_from, self._clock())  # a speaker that has stalled cannot say so

    def _start_afresh(self) -> None:
        self.has_moved_echo, self._has_sounded = True, False

    def _align(self) -> None:
        self._take_arrivals()
        # The lead jumps by a block either way, so to aim with its extremes would soon call for another correction.
        if (surplus := min(median_low(self._leads) - round(AIMED_LEAD_S * self._rate), len(self._played))) < 0:
            self._played.put(silence(-surplus))
        else:
            self._played.take(surplus)
        self._spent += surplus
        self._leads.clear()
