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
USUAL_LEADS_S = (-0.012, 0.025)  # outside these, it is corrected in the next long silence
BEARABLE_LEADS_S = (-0.1, 0.045)  # outside these, the speaker must pause for it
HEAD_START_S = 0.02  # the lead that a new aligner is given, until it has measured the real one
WATCHED_S = 0.25  # the span over which the lead is judged
ECHO_LASTS_S = 0.5  # of silence, before a correction that is urgent
DRIFT_WAITS_S = 1.0  # of silence, before one that is not
LONGEST_PAUSE_S = 1.0  # or a speaker that never stopped slipping would never be heard
SLIP_S = 0.01  # less may be no more than the host's jitter
ROUNDING_SLACK = 1e-6  # so that a count that should be whole is not rounded down


class StreamAligner:
    """Pairs each captured block with the samples that were played meanwhile.

    `played` belongs to the speaker's thread, `note_loss` to both, and the rest to the microphone's.
    """

    def __init__(self, mic_rate: int, speaker_rate: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.has_moved_echo = False  # for the caller to clear
        self._mic_rate = mic_rate
        self._speaker_rate = speaker_rate
        self._rate_ratio = speaker_rate / mic_rate
        self._clock = clock  # samples are no measure of time after a stall, when both streams catch up in a rush
        self._arrived: deque[Samples] = deque()  # from the speaker's thread, on the way to `_played`
        self._played = Fifo()
        self._captured: deque[tuple[Samples, int]] = deque()  # each with the count of played samples that it spans
        self._played_samples = 0  # in all
        self._spent_samples = 0  # those of them that a captured block spans, or that were dropped
        self._leftover_sample = 0.0  # the fraction that the last captured block spanned beyond its count
        self._leads: deque[int] = deque()  # in samples, after each of the latest captured blocks
        self._has_sounded = False  # since the echo last moved; until it has, realigning costs nothing
        self._silent_from = -math.inf  # infinite while the speaker sounds
        self._misaligned_from = math.inf  # infinite while the streams are in step

    @property
    def rates(self) -> tuple[int, int]:
        return self._mic_rate, self._speaker_rate

    @property
    def waiting_s(self) -> float:
        """How much captured sound has yet to be paired."""
        return sum(len(mic) for mic, _ in self._captured) / self._mic_rate

    @property
    def is_misaligned(self) -> bool:
        """Whether a correction is urgent. The speaker must play silence for as long as it is."""
        return self._misaligned_from < math.inf

    def played(self, samples: Samples) -> None:
        """Takes a block that has gone to the speaker."""
        if samples.any():
            self._has_sounded = True
            self._silent_from = math.inf
        elif self._silent_from == math.inf:
            self._silent_from = self._clock()
        self._arrived.append(samples)
        self._played_samples += len(samples)

    def note_loss(self, lost_s: float) -> None:
        """Notes that one of the devices has skipped about so much."""
        if lost_s > SLIP_S or self.is_misaligned:
            self._mark_misaligned()
            if self._clock() - self._misaligned_from < LONGEST_PAUSE_S:
                # The leads so far are from before it, and must first pass out of the watched span.
                self._silent_from = max(self._silent_from, self._clock() + WATCHED_S - ECHO_LASTS_S)
        elif self._silent_s >= ECHO_LASTS_S:
            self._mark_echo_moved()

    def captured(self, samples: Samples) -> None:
        """Takes a block from the microphone, and realigns the streams if that is due."""
        exact_span = self._leftover_sample + len(samples) * self._rate_ratio + ROUNDING_SLACK
        span, self._leftover_sample = divmod(exact_span, 1)
        self._captured.append((samples, int(span)))
        self._spent_samples += int(span)

        watched_blocks = round(WATCHED_S * self._mic_rate / len(samples))
        self._leads.append(self._played_samples - self._spent_samples)
        while len(self._leads) > watched_blocks:
            self._leads.popleft()
        if len(self._leads) == watched_blocks:
            self._judge_leads()

    def paired(self) -> tuple[Samples, Samples] | None:
        """Returns as much of the microphone's sound as can now be paired, with what was played meanwhile."""
        self._take_arrivals()
        blocks = []
        total_span = 0
        while self._captured:
            samples, span = self._captured[0]
            if total_span + span > len(self._played):
                break
            self._captured.popleft()
            blocks.append(samples)
            total_span += span
        if not blocks:
            return None
        return np.concatenate(blocks), self._played.take(total_span)

    def unpaired(self) -> list[Samples]:
        """Gives up the microphone's sound that still waits for a speaker that has gone."""
        waiting = self._captured
        self._captured = deque()
        self._spent_samples -= sum(span for _, span in waiting)
        return [samples for samples, _ in waiting]

    @property
    def _silent_s(self) -> float:
        return self._clock() - self._silent_from

    def _take_arrivals(self) -> None:
        count = len(self._arrived)  # the speaker's thread may add more meanwhile
        self._played.put(*[self._arrived.popleft() for _ in range(count)])

    def _judge_leads(self) -> None:
        """Realigns the streams if they need it and no echo is due. Otherwise it may ask the speaker to pause."""
        if self._silent_s < ECHO_LASTS_S:
            if not self._leads_overlap(*BEARABLE_LEADS_S):
                self._mark_misaligned()
        elif self.is_misaligned or self._has_drifted():
            trace("realigning a speaker that is %d to %d samples ahead", min(self._leads), max(self._leads))
            self._align()
            self._mark_echo_moved()
            self._misaligned_from = math.inf
        elif not self._has_sounded:
            self._align()

    def _has_drifted(self) -> bool:
        return self._has_sounded and self._silent_s >= DRIFT_WAITS_S and not self._leads_overlap(*USUAL_LEADS_S)

    def _leads_overlap(self, least_s: float, most_s: float) -> bool:
        """Says whether the range of the watched leads overlaps this one."""
        return max(self._leads) >= least_s * self._speaker_rate and min(self._leads) <= most_s * self._speaker_rate

    def _mark_misaligned(self) -> None:
        self._misaligned_from = min(self._misaligned_from, self._clock())
        self._silent_from = min(self._silent_from, self._clock())  # a speaker that has stalled cannot say so

    def _mark_echo_moved(self) -> None:
        self.has_moved_echo = True
        self._has_sounded = False

    def _align(self) -> None:
        """Drops played samples, or adds silence, to bring the lead to the one that is aimed at."""
        self._take_arrivals()
        # The lead jumps by a block either way, so to aim with its extremes would soon call for another correction.
        surplus = median_low(self._leads) - round(AIMED_LEAD_S * self._speaker_rate)
        surplus = min(surplus, len(self._played))
        if surplus < 0:
            self._played.put(silence(-surplus))
        else:
            self._played.take(surplus)
        self._spent_samples += surplus
        self._leads.clear()
