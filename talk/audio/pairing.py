"""Keeps what was played in step with what was captured, when they come from two streams with two clocks."""

from collections import deque

from talk.audio.samples import Fifo, Samples, silence

# Played sound waits this long for its microphone block, which absorbs the callbacks' jitter. It must stay under the
# speaker's latency, or an echo would reach the canceller before its source.
SLACK_S, MOST_SLACK_S = 0.02, 0.04
WATCHED_BLOCKS = 100


class Pairing:
    """`played` belongs to the speaker's thread and `take` to the microphone's."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._arrived: deque[Samples] = deque()
        self._waiting = Fifo()
        self._backlogs: deque[int] = deque(maxlen=WATCHED_BLOCKS)
        self._owed = 0.0
        self._started = False

    def played(self, samples: Samples) -> None:
        self._arrived.append(samples)

    def take(self, seconds: float) -> Samples:
        """What was played while the microphone captured its next `seconds`."""
        count, self._owed = divmod(self._owed + seconds * self._rate + 1e-6, 1)
        slack = round(SLACK_S * self._rate)
        if not self._started:
            self._waiting.put(silence(slack + int(count)))
        while self._arrived:
            self._waiting.put(self._arrived.popleft())
        self._backlogs.append(len(self._waiting) - int(count))
        # A backlog that comes and goes is jitter. One that stays is an early start, or a speaker whose clock is fast.
        lasting = len(self._backlogs) == WATCHED_BLOCKS and min(self._backlogs) > MOST_SLACK_S * self._rate
        if lasting or not self._started:
            self._waiting.take(min(self._backlogs) - slack)
            self._backlogs.clear()
            self._started = True
        return self._waiting.take(int(count))
