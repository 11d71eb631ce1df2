"""Tells which frames are speech. Silero decides when it starts; the level tells sooner when it stops."""

from collections import deque

from talk.audio.capture.silero import Silero
from talk.audio.samples import Samples, rms

RELEASE_SHARE = 0.7  # of the threshold, under which speech ends, so that it does not flicker
ABOVE_NOISE = 1.3  # the least ratio of a voice's level to the noise's
NOISE_FRAMES = 100  # the quietest of so many recent frames is taken for the noise
FIRST_QUIET_FRAMES = 12  # without speech; until then the noise counts as 0, so that early speech is not missed
STARTING_FRAMES = 4  # the oldest levels, which are dropped then: that 0, and the silence with which a device starts
# Silero's state is cleared after so many frames at the level of the noise. It then hears only noise until it rests.
FORGETS_AFTER_FRAMES = 15
RESTS_AFTER_FRAMES = 30  # at the level of the noise, where there can be no voice for Silero to find
WAKING_FRAMES = 4  # of those that Silero has skipped, which it gets as context when the level rises
# A quiet source is turned up until either its loudest sound or its noise is as loud as an ordinary microphone's.
USUAL_PEAK_RMS = 0.05
USUAL_NOISE_RMS = 5e-4
MOST_GAIN = 100
PEAK_DECAY = 0.9995  # each frame: by half in 45 s


class VoiceActivityDetector:
    """Runs Silero on a stream of frames, turning a faint source up, and skipping what is no louder than the noise."""

    def __init__(self, threshold: float) -> None:
        self.gain = 1.0
        self.probability = 0.0
        self.in_speech = False  # by Silero alone
        self._silero = Silero()
        self._threshold = threshold
        self._levels: deque[float] = deque([0.0], maxlen=NOISE_FRAMES)
        self._frames_without_speech = 0  # in all
        self._frames_at_noise_level = 0  # in a row
        self._unprocessed: deque[Samples] = deque(maxlen=WAKING_FRAMES + 1)
        self._source_levels: deque[float] = deque(maxlen=NOISE_FRAMES)
        self._peak = 0.0

    def voiced(self, frame: Samples, source_level: float | None = None) -> bool:
        """Takes the next frame, and returns whether it is speech.

        `source_level` is the frame's RMS before its echo was taken out, so that what is left is not turned up.
        """
        level = rms(frame)
        self._update_gain(level if source_level is None else source_level)
        is_above_noise = level > ABOVE_NOISE * min(self._levels)
        self._update_probability(frame, is_above_noise)
        threshold = self._threshold * RELEASE_SHARE if self.in_speech else self._threshold
        self.in_speech = self.probability >= threshold
        self._update_noise(level)
        return self.in_speech and is_above_noise

    def forget_speaker(self) -> None:
        """Clears Silero's state. With an old state, it misses a repeated word, and a faint voice after a loud one."""
        self._silero = Silero()

    def _update_gain(self, level: float) -> None:
        if not level:
            return
        self._source_levels.append(level)
        self._peak = max(level, PEAK_DECAY * self._peak)
        gain_for_peak = USUAL_PEAK_RMS / self._peak
        gain_for_noise = USUAL_NOISE_RMS / min(self._source_levels)
        self.gain = max(1, min(gain_for_peak, gain_for_noise, MOST_GAIN))

    def _update_probability(self, frame: Samples, is_above_noise: bool) -> None:
        """Runs Silero on the frame and on the last few that it skipped, unless there has long been only noise."""
        if is_above_noise or self.in_speech:
            self._frames_at_noise_level = 0
        else:
            self._frames_at_noise_level += 1
        if self._frames_at_noise_level == FORGETS_AFTER_FRAMES:
            self.forget_speaker()
        self._unprocessed.append(frame)
        if self._frames_at_noise_level >= RESTS_AFTER_FRAMES:
            return
        while self._unprocessed:
            amplified = self._unprocessed.popleft() * self.gain
            self.probability = self._silero.probability(amplified)

    def _update_noise(self, level: float) -> None:
        if not self.in_speech:
            self._frames_without_speech += 1
            if self._frames_without_speech == FIRST_QUIET_FRAMES:
                for _ in range(STARTING_FRAMES):
                    self._levels.popleft()
        self._levels.append(level)
