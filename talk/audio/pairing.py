"""Keeps what was played in step with what was captured, when they come from two streams with two clocks.

Every sample added or dropped moves the echo, which the canceller must then learn again. So jitter is waited out,
and only a difference that lasts is corrected.
"""

from collections import deque
from collections.abc import Iterator

from talk.audio.samples import FRAME_S, Fifo, Samples, silence
from talk.log import trace

# How far the played sound runs ahead. It must stay under the speaker's latency, or an echo would reach the
# canceller before its source.
SLACK_S, MOST_SLACK_S = 0.01, 0.025
WATCHED_S = 0.25
SLIP_S = 0.04  # a correction that is more than the clocks' drift


class Pairing:
    """`played` belongs to the speaker's thread and `captured` to the microphone's."""

    def __init__(self, mic_rate: int, speaker_rate: int) -> None:
        self.rates = (mic_rate, speaker_rate)
        self._rate, self._ratio = speaker_rate, speaker_rate / mic_rate
        self._arrived: deque[Samples] = deque()
        self._played = Fifo()
        self._captured: deque[tuple[Samples, int]] = deque()  # each with the count of played samples that it spans
        self._leads: deque[int] = deque()
        self._fraction = 0.0
        self.slipped = False  # for the caller to clear

    def played(self, samples: Samples) -> None:
        self._arrived.append(samples)

    def captured(self, samples: Samples) -> Iterator[tuple[Samples, Samples]]:
        """The microphone's blocks that can now be paired, each with what was played meanwhile."""
        count, self._fraction = divmod(self._fraction + len(samples) * self._ratio + 1e-6, 1)
        self._captured.append((samples, int(count)))
        self._played.put(*[self._arrived.popleft() for _ in range(len(self._arrived))])
        self._correct(round(WATCHED_S / min(len(samples) / self.rates[0], FRAME_S)))
        while self._captured and self._captured[0][1] <= len(self._played):
            mic, span = self._captured.popleft()
            yield mic, self._played.take(span)

    def _correct(self, watched: int) -> None:
        leads, slack = self._leads, round(SLACK_S * self._rate)
        leads.append(len(self._played) - sum(span for _, span in self._captured))
        if len(leads) > watched:
            leads.popleft()
        if len(leads) < watched:
            return
        if max(leads) < 0:
            self._played.put(silence(slack - max(leads)))
        elif min(leads) > MOST_SLACK_S * self._rate:
            self._played.take(min(leads) - slack)
        else:
            return
        trace("realigned a speaker that was %d to %d samples ahead", min(leads), max(leads))
        self.slipped |= max(-max(leads), min(leads)) > SLIP_S * self._rate
        leads.clear()
