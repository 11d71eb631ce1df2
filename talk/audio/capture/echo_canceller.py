"""Takes the speaker's sound out of the microphone's, and says whether what is left can be the user.

A linear model subtracts the echo, and a suppressor takes out what that leaves. AEC3 runs beside them as a second
opinion. Its own output is not used while the user talks, as it mutes their first sounds, even on headphones.
In a new room nothing can tell a voice from the first of the echo, so each frame waits for a few more to be heard.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from talk.audio.capture.aec3 import Aec3
from talk.audio.capture.echo_path import FITTED_FRAMES, SPAN_FRAMES, EchoPath
from talk.audio.capture.suppressor import EchoFrame, Suppressor
from talk.audio.cues import SWEEP_S
from talk.audio.samples import FRAME_S, Samples, levels, rms

# Telling the user from the echo. The residual is what the linear model leaves of a frame.
AUDIBLE_RMS = 1e-3  # of playback that can be heard again
HARMLESS_RMS = 0.006  # a residual echo below this does not disturb recognition
VOICE_MARGIN = 3.0  # how far a voice must stand above what an early fit may leave
RESIDUAL_PERCENTILE = 90  # of the residual's levels in frames without the user
NOISE_PERCENTILE = 10  # of the residual's levels

# How long an echo lasts.
UNKNOWN_DELAY_S = 0.3
REVERB_S = 0.15
REVERB_FRAMES = int(REVERB_S / FRAME_S)
LONG_AGO_FRAMES = 1_000_000
RESTS_AFTER_FRAMES = 150  # of a silent speaker; by then AEC3 holds no echo and has learnt the room's noise

# Learning the room.
CONVERGENCE_FRAMES = FITTED_FRAMES // 2  # of speech played and no user, after which the room is known
LOOKAHEAD_FRAMES = 4  # by which each frame is delayed until the room is known
FIRST_FIT_EVERY_FRAMES = 3
FIRST_FIT_RESIDUAL_SHARE = 0.12  # of an echo, which such an early fit may leave
SWEEP_FRAMES = int(SWEEP_S / FRAME_S) + SPAN_FRAMES  # with its echo
FIT_EVERY_FRAMES = 16  # once the room is known
URGENT_FIT_SPEEDUP = 4


@dataclass(frozen=True)
class Cleaned:
    """A frame with the echo taken out."""

    audio: Samples
    may_be_user: bool = True
    echo_due: bool = False  # speech from the speaker may be reaching the microphone in this frame
    residual_echo_rms: float = 0.0  # the RMS that the linear model has lately left of the echo


@dataclass(frozen=True)
class _Frame:
    """A frame that has been through AEC3, and has yet to be compared with the linear model."""

    mic: Samples
    played: Samples
    by_aec3: Samples
    echo_due: bool


class EchoCanceller:
    """Takes each frame through the linear model and the suppressor, and has them learn the room."""

    def __init__(self, enabled: bool = True) -> None:
        self._enabled = enabled
        self._frames_since_sound = LONG_AGO_FRAMES  # from the speaker
        self._frames_since_speech = LONG_AGO_FRAMES  # from the speaker
        self._expects_sweep = False
        self._in_sweep: list[Cleaned] = []  # held back until the sweep and its echo are over
        self._undecided: deque[_Frame] = deque()
        self._decided: list[Cleaned] = []
        self.forget()

    def forget(self) -> None:
        """Forgets the echo path, which has changed. Sound that has just been played is still expected to echo."""
        self._decided = self.flush()
        self._knows_room = False
        self._aec3 = Aec3()
        self._aec3_idle_frames = 0
        self._path = EchoPath()
        self._suppressor = Suppressor()
        self._residual_levels: deque[float] = deque(maxlen=CONVERGENCE_FRAMES)  # in frames without the user
        self._frames_since_fit = 0
        self.delay_s: float | None = None

    def expect_sweep(self) -> None:
        """Notes that the next sound is a sweep.

        A sweep covers every pitch, so how well the model fits it shows how well it will predict speech.
        """
        self._expects_sweep = True

    def process(self, mic: Samples, played: Samples, is_speech: bool) -> list[Cleaned]:
        """Takes the next frame, and returns those that are finished.

        Every frame comes out once and in order. It is a few frames late while the room is new, and one in a sweep
        waits until the sweep's echo is over.
        """
        is_sounding = rms(played) > AUDIBLE_RMS
        self._frames_since_sound = 0 if is_sounding else self._frames_since_sound + 1
        self._frames_since_speech = 0 if is_sounding and is_speech else self._frames_since_speech + 1
        echo_lasts_s = (self.delay_s or UNKNOWN_DELAY_S) + REVERB_S
        echo_due = self._frames_since_speech * FRAME_S < echo_lasts_s
        if not self._enabled:
            return [Cleaned(mic, may_be_user=not echo_due, echo_due=echo_due)]

        frame = _Frame(mic, played, self._run_aec3(mic, played, is_sounding), echo_due)
        starts_sweep = self._expects_sweep and is_sounding
        if starts_sweep:
            self._expects_sweep = False
        if (starts_sweep or self._in_sweep) and not self._speech_may_echo:
            return self._process_in_sweep(frame)
        if self._speech_may_echo and not self._knows_room:
            return self._process_in_new_room(frame)
        return [*self.flush(), self._decide_at_once(frame)]

    def flush(self) -> list[Cleaned]:
        """Returns the frames that have yet to come out."""
        self._release_sweep()
        self._decide_with_lookahead()
        return self._take_decided()

    @property
    def _speech_may_echo(self) -> bool:
        """Whether speech was played within the span of the linear model."""
        return self._frames_since_speech <= SPAN_FRAMES

    def _run_aec3(self, mic: Samples, played: Samples, is_sounding: bool) -> Samples:
        """Returns the frame as AEC3 leaves it. AEC3 is not run while the speaker has long been silent."""
        self._aec3_idle_frames = 0 if is_sounding else self._aec3_idle_frames + 1
        if self._aec3_idle_frames >= RESTS_AFTER_FRAMES:
            return mic
        return self._aec3.process(mic, played)

    def _process_in_sweep(self, frame: _Frame) -> list[Cleaned]:
        self._in_sweep.append(self._decide_at_once(frame))
        if len(self._in_sweep) != SWEEP_FRAMES:
            return []
        self._conclude_sweep()
        return self.flush()

    def _process_in_new_room(self, frame: _Frame) -> list[Cleaned]:
        self._release_sweep()
        self._path.remember(frame.played, frame.mic)
        self._undecided.append(frame)
        if len(self._undecided) >= LOOKAHEAD_FRAMES + FIRST_FIT_EVERY_FRAMES:
            self._decide_with_lookahead(keep=LOOKAHEAD_FRAMES)
            self._knows_room = len(self._residual_levels) == CONVERGENCE_FRAMES
        return self._take_decided()

    def _take_decided(self) -> list[Cleaned]:
        decided = self._decided
        self._decided = []
        return decided

    def _conclude_sweep(self) -> None:
        """Takes the room as known, and the sweep's frames as not the user's, if the model explains what was heard.

        Unlike the other cues, a sweep can pass for a voice.
        """
        residual_levels = self._path.fit()
        heard_levels = self._path.heard_levels()
        noise = float(heard_levels.min())
        tolerated = max(2 * noise, FIRST_FIT_RESIDUAL_SHARE * rms(heard_levels))
        sweep_was_alone = np.percentile(residual_levels, RESIDUAL_PERCENTILE) < tolerated
        if not sweep_was_alone:
            return
        self._residual_levels.extend(residual_levels)
        self._knows_room = True
        if self.delay_s is not None:
            echo_frames = round((self.delay_s + SWEEP_S + REVERB_S) / FRAME_S)
            with_echo = self._in_sweep[:echo_frames]
            self._in_sweep[:echo_frames] = [Cleaned(each.audio, may_be_user=False) for each in with_echo]

    def _release_sweep(self) -> None:
        self._decided += self._in_sweep
        self._in_sweep = []

    def _decide_at_once(self, frame: _Frame) -> Cleaned:
        """Cleans the frame with the echo that the model predicts, and lets the model learn from it."""
        if self._frames_since_sound > SPAN_FRAMES:
            self._path.skip()
            return Cleaned(frame.mic)
        nearby_echoes = self._path.remember(frame.played, frame.mic)
        _, echo, _ = nearby_echoes
        residual = frame.mic - echo
        if self._speech_may_echo:
            residual_echo_rms = float(np.percentile(self._residual_levels, RESIDUAL_PERCENTILE))
            cleaned = self._suppress(frame, echo, nearby_echoes, residual_echo_rms)
        else:
            # A cue is no speech, so the detector can be left to pass over it, and the user's first word stays whole.
            cleaned = Cleaned(residual)
        self._fit_if_due(is_urgent=rms(residual) > HARMLESS_RMS and not cleaned.may_be_user)
        return cleaned

    def _decide_with_lookahead(self, keep: int = 0) -> None:
        """Fits the model to all that has been heard, and cleans the undecided frames but for the last `keep`.

        With no record yet of what the model leaves, a voice must stand above the noise and a share of the echo.
        """
        if len(self._undecided) <= keep:
            return
        heard, echoes = self._path.first_fit()
        self.delay_s = self._path.delay_s()
        has_sound = heard.any(axis=1)  # a device starts with zeros
        residual_levels = levels(heard - echoes)[has_sound]
        noise = float(np.percentile(residual_levels, NOISE_PERCENTILE)) if len(residual_levels) else 0.0
        while len(self._undecided) > keep:
            index = len(echoes) - len(self._undecided)
            frame = self._undecided.popleft()
            reverberating = echoes[max(index - REVERB_FRAMES, 0) : index + 2]
            residual_echo_rms = max(noise, FIRST_FIT_RESIDUAL_SHARE * float(levels(reverberating).max()))
            nearby_echoes = echoes[max(index - 1, 0) : index + 2]
            self._decided.append(self._suppress(frame, echoes[index], nearby_echoes, residual_echo_rms))

    def _suppress(self, frame: _Frame, echo: Samples, nearby_echoes: Samples, residual_echo_rms: float) -> Cleaned:
        """Takes the echo out of a frame, and notes whether the linear model may learn from it.

        `nearby_echoes` is the model's echo in this frame and its neighbours, of which it may leave `residual_echo_rms`.
        """
        with_echo = EchoFrame(frame.mic, frame.played, frame.by_aec3, echo, nearby_echoes)
        least_voice_rms = 0 if self._knows_room else VOICE_MARGIN * residual_echo_rms
        suppressed = self._suppressor.process(with_echo, least_voice_rms)
        if suppressed.user_lingers:
            self._path.doubt(frames_ago=len(self._undecided))
        else:
            self._residual_levels.append(rms(with_echo.residual))
        return Cleaned(suppressed.audio, suppressed.is_user, frame.echo_due, residual_echo_rms)

    def _fit_if_due(self, is_urgent: bool) -> None:
        """Fits the model every so many frames: more often in a sweep, or while it leaves an audible echo."""
        self._frames_since_fit += URGENT_FIT_SPEEDUP if is_urgent or self._in_sweep else 1
        if self._frames_since_fit >= FIT_EVERY_FRAMES:
            self._frames_since_fit = 0
            self._path.fit()
            self.delay_s = self._path.delay_s()
