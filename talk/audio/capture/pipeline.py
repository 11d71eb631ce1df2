"""Turns the device's blocks into frames at 16 kHz, with the echo taken out and the speech marked."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from talk.audio.capture.echo_canceller import Cleaned, EchoCanceller
from talk.audio.capture.vad import VoiceActivityDetector
from talk.audio.device.duplex import AudioBlock
from talk.audio.samples import FRAME, FRAME_S, RATE, Fifo, Resampler, Samples, rms, silence
from talk.settings.audio import CaptureSettings

DRAINED_BLOCKS = 4  # of silence played, after which the resampler holds nothing else
MOST_SILENCE_S = 1  # that one call of `silent_frames` makes up
RELEARNS_S = 0.8  # after a change of device, in which the echo of what was already playing would pass for a voice


@dataclass(frozen=True)
class AudioFrame:
    """One frame of the microphone's sound, without the echo, and what is known about it."""

    at: float  # the frame's end, in seconds of microphone
    audio: Samples
    voiced: bool
    probability: float = 1.0  # of speech, by the detector
    echo_due: bool = False  # speech from the speaker may be reaching the microphone
    residual_echo_rms: float = 0.0  # the RMS that the canceller has lately left of the echo
    delay_s: float | None = None  # of the echo, if one has been found
    gain: float = 1.0  # that would bring a faint source up to an ordinary one


@dataclass(frozen=True)
class _Captured:
    """How things stood as a frame went into the canceller, which may keep it for a while."""

    at: float
    level: float
    over_speech: bool  # speech went to the speaker during it
    is_ignored: bool
    is_relearning: bool  # the canceller does not yet know the echo of a new device


class CapturePipeline:
    """Resamples the microphone's and the speaker's sound, and runs the echo canceller and then the detector."""

    def __init__(self, mic_rate: int, speaker_rate: int, settings: CaptureSettings) -> None:
        self.rates = (0, 0)
        self.canceller = EchoCanceller(settings.aec)
        self._settings = settings
        self._mic = Fifo()
        self._frame_count = 0
        self._in_canceller: deque[_Captured] = deque()
        self._ignored_until = 0.0
        self._relearning_until = 0.0
        self._leftover_silence_s = 0.0  # less than a frame
        self._set_rates(mic_rate, speaker_rate)

    @cached_property
    def _detector(self) -> VoiceActivityDetector:
        return VoiceActivityDetector(self._settings.vad_threshold)

    @property
    def _now(self) -> float:
        """The end of the latest frame, in seconds of microphone."""
        return self._frame_count * FRAME_S

    def restart(self) -> None:
        """Adapts to a device that was opened anew, and so has another delay. Nothing that was captured is dropped."""
        self._restart_at(*self.rates)

    def _restart_at(self, mic_rate: int, speaker_rate: int) -> None:
        self._set_rates(mic_rate, speaker_rate)
        self.canceller.forget()
        self._relearning_until = self._now + RELEARNS_S

    def _set_rates(self, mic_rate: int, speaker_rate: int) -> None:
        if mic_rate != self.rates[0]:
            self._resample_mic = Resampler(mic_rate, RATE, "LQ")
        self.rates = (mic_rate, speaker_rate)
        self._resample_played = Resampler(speaker_rate or RATE, RATE, "LQ")
        self._played = Fifo()
        self._played.put(silence(len(self._mic)))
        self._speech_samples_left = 0  # until the end of the speech in `_played`, and a frame more
        self._silent_blocks = 0
        self._advanced_samples = 0  # silence put into `_played` ahead of the resampler, to be dropped when it comes

    def ignore(self, seconds: float) -> None:
        """Has the frames of the next so many seconds come out as silence."""
        self._ignored_until = max(self._ignored_until, self._now + seconds)

    def silent_frames(self, seconds: float) -> Iterator[AudioFrame]:
        """Yields silent frames while the microphone is closed, so that a turn under way comes to its end."""
        yield from map(self._detect, self.canceller.flush())
        silence_s = self._leftover_silence_s + min(seconds, MOST_SILENCE_S)
        count, self._leftover_silence_s = divmod(silence_s, FRAME_S)
        for _ in range(int(count)):
            self._frame_count += 1
            yield AudioFrame(self._now, silence(FRAME), voiced=False, probability=0.0)

    def frames(self, block: AudioBlock) -> Iterator[AudioFrame]:
        """Takes the next block, and yields the frames that are ready."""
        # Each block tells its rates, since those of an old device may still be queued when a new one opens.
        if block.rates and block.rates != self.rates:
            self._restart_at(*block.rates)
        if block.slipped:
            self.canceller.forget()
        self._mic.put(self._resample_mic(block.mic))
        self._put_played(block.played)
        if block.is_speech:
            self._speech_samples_left = len(self._played) + FRAME
        while min(len(self._mic), len(self._played)) >= FRAME:
            yield from map(self._detect, self._cancel_next_frame())

    def _put_played(self, samples: Samples) -> None:
        """Queues what was played, and pads it with silence if the microphone need not wait for more.

        The resampler holds up to 20 ms back. While that can only be silence, the microphone does not wait for it.
        """
        has_speaker = len(samples) > 0
        if has_speaker:
            played = self._resample_played(samples)
            self._played.put(played[self._advanced_samples :])
            self._advanced_samples = max(self._advanced_samples - len(played), 0)
        self._silent_blocks = 0 if samples.any() else self._silent_blocks + 1
        shortfall = len(self._mic) - len(self._played)
        if shortfall > 0 and (self._silent_blocks > DRAINED_BLOCKS or not has_speaker):
            self._played.put(silence(shortfall))
            if has_speaker:
                self._advanced_samples += shortfall

    def _cancel_next_frame(self) -> list[Cleaned]:
        """Gives the canceller one frame, and returns those that it has finished."""
        mic = self._mic.take(FRAME)
        played = self._played.take(FRAME)
        over_speech = self._speech_samples_left > 0
        self._speech_samples_left -= FRAME
        self._frame_count += 1
        at = self._now
        is_ignored = at <= self._ignored_until
        is_relearning = at < self._relearning_until
        self._in_canceller.append(_Captured(at, rms(mic), over_speech, is_ignored, is_relearning))
        return self.canceller.process(mic, played, over_speech)

    def _detect(self, cleaned: Cleaned) -> AudioFrame:
        """Decides whether a frame that has left the canceller is the user's voice."""
        captured = self._in_canceller.popleft()
        detector = self._detector
        is_half_duplex = not (self._settings.barge_in and self._settings.aec)
        over_reply = cleaned.echo_due or captured.over_speech
        is_silenced = captured.is_ignored or (is_half_duplex and over_reply)
        audio = silence(FRAME) if is_silenced else cleaned.audio
        voiced = detector.voiced(audio, captured.level) and cleaned.may_be_user
        if over_reply:
            is_too_faint = rms(audio) * detector.gain <= self._settings.barge_floor
            if captured.is_relearning or is_too_faint:
                voiced = False
        return AudioFrame(
            captured.at,
            audio,
            voiced,
            probability=detector.probability,
            echo_due=cleaned.echo_due,
            residual_echo_rms=cleaned.residual_echo_rms,
            delay_s=self.canceller.delay_s,
            gain=detector.gain,
        )
