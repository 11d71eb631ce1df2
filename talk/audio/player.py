"""What the speaker plays. The session fills a track and the audio callback drains it; neither waits for the other."""

from collections import deque
from itertools import repeat
from typing import NamedTuple

import numpy as np

from talk.audio.samples import Fifo, Resampler, Samples, faded, rms, silence
from talk.audio.tempo import sped_up

FADE_S = 0.005  # into and out of a hold
RECOVERY_S = 0.4  # gathered after running dry, so that there is one pause and no stutter
MOST_RECOVERIES = 5  # each further time that it runs dry, that much more is gathered
CONVERTED_CHUNKS_PER_S = 100
LIMITER_KNEE = 0.7  # louder samples than this are compressed, where they would otherwise clip


class Playback(NamedTuple):
    """How speech is played, as factors on what the voice has made."""

    speed: float = 1.0
    volume: float = 1.0


class Track:
    """One reply or cue. Each field has one writer: `played`, `gaps` and `level` the callback, else the session."""

    def __init__(self, rate: int, is_speech: bool = True) -> None:
        self.rate = rate
        self.is_speech = is_speech
        self.cushion_s = 0.0  # to be buffered before it starts to play
        self.held = False  # for a voice
        self.waiting = False  # for the audio lock, or for `speak --resume`
        self.closed = False  # no more will be added
        self.tape: deque[Samples] | None = None  # gets what has been played
        self.skip_to = 0  # the samples before this one are passed over
        self.length = 0  # samples added
        self.played = 0  # samples read
        self.gaps = 0  # times that it has run dry
        self.level = 0.0  # of what was played last
        self._chunks: deque[Samples] = deque()
        self._sounding = False

    @staticmethod
    def of(samples: Samples, rate: int, is_speech: bool = True) -> Track:
        """Returns a track that is whole from the start."""
        track = Track(rate, is_speech)
        track.add(samples)
        track.closed = True
        return track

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
        """Whether it has begun to play, and is neither stopped nor over."""
        return self.played > 0 and not (self.held or self.waiting or self.finished)

    def read(self, count: int) -> Samples:
        """Returns the next samples to play, with silence wherever it is held, still buffering or has run dry."""
        out = silence(count)
        self.level = 0.0
        if self.held or self.waiting:
            self._fade_out(out)
            return out
        if self.played < self.skip_to:
            self.played += self._move_into(silence(self.skip_to - self.played))
            self._sounding = False
        if not (self._sounding or self.closed or self._has_buffered_enough()):
            return out
        is_resuming = self.played > 0 and not self._sounding
        filled = self._move_into(out)
        if filled and self.tape is not None:
            self.tape.append(out[:filled])
        self.played += filled
        self.level = rms(out)
        self._sounding = filled == count
        if not (self._sounding or self.closed):
            self.gaps += 1
        return faded(out, rise=self._fade_samples) if is_resuming else out

    @property
    def _fade_samples(self) -> int:
        return round(FADE_S * self.rate)

    def _fade_out(self, out: Samples) -> None:
        """Ends the sound without a click. The samples of the fade stay in the track, to be played when it resumes."""
        if self._sounding and self._chunks:
            tail = self._chunks[0][: min(self._fade_samples, len(out))]
            out[: len(tail)] = faded(tail, fall=len(tail))
        self._sounding = False

    def _has_buffered_enough(self) -> bool:
        recovery_s = min(self.gaps, MOST_RECOVERIES) * RECOVERY_S
        return self.buffered_s > max(self.cushion_s, recovery_s)

    def _move_into(self, out: Samples) -> int:
        """Moves as many samples as there are, or as fit, into `out`, and returns their count."""
        filled = 0
        while filled < len(out) and self._chunks:
            chunk = self._chunks.popleft()
            taken = min(len(chunk), len(out) - filled)
            out[filled : filled + taken] = chunk[:taken]
            filled += taken
            if taken < len(chunk):
                self._chunks.appendleft(chunk[taken:])
        return filled


class _ConvertedTrack:
    """Reads a track at another rate or speed than its own."""

    def __init__(self, track: Track, rate: int, speed: float) -> None:
        self.conversion = (track, rate, speed)
        self._resample = Resampler(track.rate, rate, "LQ")
        self._converted = Fifo()
        chunks = (track.read(track.rate // CONVERTED_CHUNKS_PER_S) for _ in repeat(None))
        self._chunks = chunks if speed == 1 else sped_up(chunks, speed, track.rate)

    def read(self, count: int) -> Samples:
        while len(self._converted) < count:
            self._converted.put(self._resample(next(self._chunks)))
        return self._converted.take(count)


class Player:
    """Gives the speaker's callback the samples of the current track."""

    def __init__(self) -> None:
        self.track: Track | None = None
        self.rate = 0  # the speaker's, if it may differ from a track's: it can be replaced in the middle of one
        self.playback = Playback()
        self._converted: _ConvertedTrack | None = None

    def fill(self, count: int) -> tuple[Samples, bool]:
        """Returns the next samples to play, and whether they are speech."""
        track = self.track
        if track is None or not track.length or (track.finished and not self._converted):
            return silence(count), False
        was_under_way = track.under_way
        samples = np.clip(_amplified(self._read(track, count), self.playback.volume), -1, 1)
        is_speech = track.is_speech and (was_under_way or track.under_way)
        return samples, is_speech

    def _read(self, track: Track, count: int) -> Samples:
        rate = self.rate or track.rate
        speed = self.playback.speed
        if rate == track.rate and speed == 1:
            return track.read(count)
        if not self._converted or self._converted.conversion != (track, rate, speed):
            self._converted = _ConvertedTrack(track, rate, speed)
        return self._converted.read(count)


def _amplified(samples: Samples, volume: float) -> Samples:
    if volume == 1:
        return samples
    level = np.abs(samples) * volume
    headroom = 1 - LIMITER_KNEE
    compressed = LIMITER_KNEE + headroom * np.tanh((level - LIMITER_KNEE) / headroom)
    return np.asarray(np.copysign(np.where(level > LIMITER_KNEE, compressed, level), samples), np.float32)
