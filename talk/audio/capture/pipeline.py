"""From the device's blocks to frames at 16 kHz, with the echo taken out and the speech marked."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from talk.audio.capture.echo_canceller import Cleaned, EchoCanceller
from talk.audio.capture.vad import VoiceActivityDetector
from talk.audio.device.duplex import AudioBlock
from talk.audio.samples import FRAME, FRAME_S, RATE, Fifo, Resampler, Samples, rms, silence
from talk.settings.audio import CaptureSettings

DRAINED_BLOCKS = 4
RELEARNS_S = 0.8  # after a change of device, in which the echo of what was already playing would pass for a voice


@dataclass(frozen=True)
class AudioFrame:
    at: float  # the frame's end, in seconds of microphone
    audio: Samples
    voiced: bool
    probability: float = 1.0
    echo_due: bool = False
    missed: float = 0.0
    delay_s: float | None = None
    gain: float = 1.0  # that would bring a faint source up to an ordinary one


@dataclass(frozen=True)
class _Captured:
    """How things stood as a frame went into the canceller, which may keep it for a while."""

    at: float
    level: float
    speech_waits: bool
    is_ignored: bool
    is_unsure: bool


class CapturePipeline:
    def __init__(self, mic_rate: int, speaker_rate: int, settings: CaptureSettings) -> None:
        self._settings, self.rates = settings, (0, 0)
        self._mic = Fifo()
        self._frames = 0
        self._in_canceller: deque[_Captured] = deque()
        self._deaf_until = self._unsure_until = self._missed_s = 0.0
        self.canceller = EchoCanceller(settings.aec)
        self._convert(mic_rate, speaker_rate)

    @cached_property
    def _detector(self) -> VoiceActivityDetector:
        return VoiceActivityDetector(self._settings.vad_threshold)

    def restart(self, mic_rate: int, speaker_rate: int) -> None:
        """A device that is opened anew has another delay from the other. Nothing that was captured is dropped."""
        self._convert(mic_rate, speaker_rate)
        self.canceller.forget()
        self._unsure_until = self._frames * FRAME_S + RELEARNS_S

    def _convert(self, mic_rate: int, speaker_rate: int) -> None:
        if mic_rate != self.rates[0]:
            self._resample_mic = Resampler(mic_rate, RATE, "LQ")
        self.rates = (mic_rate, speaker_rate)
        self._resample_played = Resampler(speaker_rate or RATE, RATE, "LQ")
        self._played = Fifo()
        self._played.put(silence(len(self._mic)))
        self._speech_waiting = self._silent_blocks = self._advanced = 0

    def ignore(self, seconds: float) -> None:
        self._deaf_until = max(self._deaf_until, self._frames * FRAME_S + seconds)

    def blanks(self, seconds: float) -> Iterator[AudioFrame]:
        """Keeps time going while the microphone is closed, so that a turn under way comes to its end."""
        yield from map(self._heard, self.canceller.flush())
        count, self._missed_s = divmod(self._missed_s + min(seconds, 1), FRAME_S)
        for _ in range(int(count)):
            self._frames += 1
            yield AudioFrame(self._frames * FRAME_S, silence(FRAME), False, 0.0)

    def frames(self, block: AudioBlock) -> Iterator[AudioFrame]:
        if block.slipped:
            self.canceller.forget()
        self._mic.put(self._resample_mic(block.mic))
        self._take_played(block.played)
        if block.is_speech:
            self._speech_waiting = len(self._played) + FRAME
        while min(len(self._mic), len(self._played)) >= FRAME:
            mic, speech_waits = self._mic.take(FRAME), self._speech_waiting > 0
            self._frames += 1
            self._speech_waiting -= FRAME
            at = self._frames * FRAME_S
            self._in_canceller.append(
                _Captured(at, rms(mic), speech_waits, at <= self._deaf_until, at < self._unsure_until)
            )
            yield from map(self._heard, self.canceller.process(mic, self._played.take(FRAME), speech_waits))

    def _take_played(self, samples: Samples) -> None:
        """The resampler holds up to 20 ms back. While that can only be silence, the microphone does not wait for it."""
        if len(samples):
            played = self._resample_played(samples)
            self._played.put(played[self._advanced :])
            self._advanced = max(self._advanced - len(played), 0)
        self._silent_blocks = 0 if samples.any() else self._silent_blocks + 1
        short = len(self._mic) - len(self._played)
        if short > 0 and (self._silent_blocks > DRAINED_BLOCKS or not len(samples)):
            self._played.put(silence(short))
            self._advanced += short if len(samples) else 0

    def _heard(self, cleaned: Cleaned) -> AudioFrame:
        frame = self._in_canceller.popleft()
        half_duplex = not (self._settings.barge_in and self._settings.aec)
        over_reply = cleaned.echo_due or frame.speech_waits
        audio = silence(FRAME) if frame.is_ignored or (half_duplex and over_reply) else cleaned.audio
        voiced = self._detector.voiced(audio, frame.level) and cleaned.may_be_user
        if over_reply and (frame.is_unsure or rms(audio) * self._detector.gain <= self._settings.barge_floor):
            voiced = False
        probability, delay_s, gain = self._detector.probability, self.canceller.delay_s, self._detector.gain
        return AudioFrame(frame.at, audio, voiced, probability, cleaned.echo_due, cleaned.missed, delay_s, gain)
