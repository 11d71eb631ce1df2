"""What the speaker plays. The session fills a track and the audio callback drains it; neither waits for the other."""

from collections import deque

import numpy as np

from talk.audio.samples import Fifo, Resampler, Samples, faded, rms, silence

EDGE_S = 0.005  # the fade into and out of a hold
RECOVERY_S = 0.4  # gathered after running dry, so that there is one pause and no stutter
MOST_RECOVERIES = 5  # each further time that it runs dry, that much more is gathered


class Track:
    """One reply or cue. Each field has one writer: `played`, `gaps` and `level` the callback, else the session."""

    def __init__(self, rate: int, is_speech: bool = True) -> None:
        self.rate, self.is_speech = rate, is_speech
        self.cushion_s = 0.0
        self.held = False  # for a voice
        self.waiting = False  # for the audio lock, or for `speak --resume`
        self.closed = False
        self.tape: deque[Samples] | None = None  # gets what has been played
        self.length = self.played = self.gaps = 0
        self.level = 0.0  # of what was played last
        self._chunks: deque[Samples] = deque()
        self._sounding = False

    def add(self, samples: Samples) -> None:
        self._chunks.append(samples)
        self.length += len(samples)

    @property
    def buffered_s(self) -> float:
        return (self.length - self.played) / self.rate

    @property
    def finished(self) -> bool:
        return self.closed and self.played >= self.length

    @property
    def under_way(self) -> bool:
        return self.played > 0 and not (self.held or self.waiting or self.finished)

    def read(self, count: int) -> Samples:
        out, edge, self.level = silence(count), round(EDGE_S * self.rate), 0.0
        if self.held or self.waiting:
            if self._sounding and self._chunks:
                tail = self._chunks[0][: min(edge, count)]
                out[: len(tail)] = faded(tail, fall=len(tail))
            self._sounding = False
            return out
        needed_s = max(self.cushion_s, min(self.gaps, MOST_RECOVERIES) * RECOVERY_S)
        if not (self._sounding or self.closed or self.buffered_s > needed_s):
            return out
        resuming, filled = self.played and not self._sounding, 0
        while filled < count and self._chunks:
            chunk = self._chunks.popleft()
            taken = min(len(chunk), count - filled)
            out[filled : filled + taken] = chunk[:taken]
            filled += taken
            if taken < len(chunk):
                self._chunks.appendleft(chunk[taken:])
        if filled and self.tape is not None:
            self.tape.append(out[:filled])
        self.played += filled
        self.level = rms(out)
        self._sounding = filled == count
        self.gaps += not (self._sounding or self.closed)
        return faded(out, rise=edge) if resuming else out


class Player:
    def __init__(self) -> None:
        self.track: Track | None = None
        self.rate = 0  # the speaker's, if it may differ from a track's: it can be replaced in the middle of one
        self._converting: tuple[Track, int, Resampler, Fifo] | None = None

    def fill(self, count: int) -> tuple[Samples, bool]:
        """The next samples to play, and whether they are speech."""
        track = self.track
        if track is None or not track.length or (track.finished and not self._converting):
            return silence(count), False
        was_under_way = track.under_way
        return np.clip(self._read(track, count), -1, 1), track.is_speech and (was_under_way or track.under_way)

    def _read(self, track: Track, count: int) -> Samples:
        rate = self.rate or track.rate
        if rate == track.rate:
            return track.read(count)
        if not self._converting or self._converting[:2] != (track, rate):
            self._converting = (track, rate, Resampler(track.rate, rate, "LQ"), Fifo())
        _, _, resample, converted = self._converting
        while len(converted) < count:
            converted.put(resample(track.read(track.rate // 100)))
        return converted.take(count)
