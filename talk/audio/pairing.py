"""Keeps what was played in step with what was captured, when they come from two streams with two clocks.

Every sample added or dropped moves the echo, which the canceller must then learn again. So jitter is waited out,
and only a difference that lasts is corrected.
"""

from collections import deque
from statistics import median_low

import numpy as np

from talk.audio.samples import Fifo, Samples, silence
from talk.log import trace

# How far the played sound runs ahead. It must stay under the speaker's latency, or an echo would reach the
# canceller before its source. To run as far behind costs only that wait, which is less than a correction does.
SLACK_S, MOST_SLACK_S = 0.012, 0.025
WATCHED_S = 0.25
HEAD_START_S = 0.02  # or the played sound would start behind, and be corrected just as the room was being learnt


class Pairing:
    """`played` belongs to the speaker's thread and the rest to the microphone's."""

    def __init__(self, mic_rate: int, speaker_rate: int) -> None:
        self.rates = (mic_rate, speaker_rate)
        self._rate, self._ratio = speaker_rate, speaker_rate / mic_rate
        self._arrived: deque[Samples] = deque()
        self._played = Fifo()
        self._captured: deque[tuple[Samples, int]] = deque()  # each with the count of played samples that it spans
        self._given = self._spent = 0  # played samples: in all, and spanned or dropped
        self._leads: deque[int] = deque()
        self._fraction = 0.0
        self._has_sounded = False  # until then there is no echo to move, and it can aim for the middle of its range
        self.slipped_s = 0.0  # for the caller to clear

    @property
    def waiting_s(self) -> float:
        return sum(len(mic) for mic, _ in self._captured) / self.rates[0]

    def played(self, samples: Samples) -> None:
        self._has_sounded = self._has_sounded or bool(samples.any())
        self._arrived.append(samples)
        self._given += len(samples)

    def captured(self, samples: Samples) -> None:
        count, self._fraction = divmod(self._fraction + len(samples) * self._ratio + 1e-6, 1)
        self._captured.append((samples, int(count)))
        self._spent += int(count)
        self._correct(round(WATCHED_S * self.rates[0] / len(samples)))

    def paired(self) -> tuple[Samples, Samples] | None:
        """As much of the microphone's sound as can now be paired, with what was played meanwhile."""
        self._take_arrivals()
        mic, span = [], 0
        while self._captured and span + self._captured[0][1] <= len(self._played):
            samples, count = self._captured.popleft()
            mic.append(samples)
            span += count
        return (np.concatenate(mic), self._played.take(span)) if mic else None

    def _take_arrivals(self) -> None:
        self._played.put(*[self._arrived.popleft() for _ in range(len(self._arrived))])

    def _correct(self, watched: int) -> None:
        leads, slack = self._leads, round(SLACK_S * self._rate)
        leads.append(self._given - self._spent)
        if len(leads) > watched:
            leads.popleft()
        if len(leads) < watched:
            return
        if self._has_sounded and max(leads) >= -slack and min(leads) <= MOST_SLACK_S * self._rate:
            return
        self._take_arrivals()
        # The lead jumps by a block either way, so to aim with its extremes would soon call for another correction.
        if (surplus := min(median_low(leads) - slack, len(self._played))) < 0:
            self._played.put(silence(-surplus))
        else:
            self._played.take(surplus)
        self._spent += surplus
        if self._has_sounded:
            trace("realigned a speaker that was %d to %d samples ahead", min(leads), max(leads))
            self.slipped_s += max(-max(leads), min(leads)) / self._rate
        leads.clear()
