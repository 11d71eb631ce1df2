"""Takes the speaker's sound out of the microphone's, and says whether what is left can be the user.

AEC3 copes with any device, but it mutes the start of the user's speech along with the echo, even on headphones.
So a linear model runs beside it, and is believed for as long as it has been predicting the echo well.
In a new room neither can tell a voice from the first of the echo, so each frame waits for a few more to be heard.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from talk.audio.capture.aec3 import Aec3
from talk.audio.capture.echo_path import FITTED_FRAMES, SPAN_FRAMES, EchoPath
from talk.audio.cues import SWEEP_S
from talk.audio.samples import FRAME, FRAME_S, Samples, levels, rms

# Telling the user from the echo. The residual is what the linear model leaves of a frame.
AUDIBLE_RMS = 1e-3  # of playback that can be heard again
HARMLESS_RMS = 0.006  # a residual echo below this does not disturb recognition
VOICE_MARGIN = 3.0  # how far a voice must stand above the model's recent misses
MISS_PERCENTILE = 90  # of those misses
NOISE_PERCENTILE = 10  # of the residual's levels
UNEXPLAINED_SHARE = 0.4  # of a voice's residual, which must lie outside the echo's spectrum
SURVIVING_SHARE = 0.5  # of a voice's residual, which AEC3 must leave too
USER_LINGERS_FRAMES = 6  # a word's softer sounds, between those that stand out, are no echo to learn from either

# How long an echo lasts.
UNKNOWN_DELAY_S = 0.3
REVERB_S = 0.15
REVERB_FRAMES = int(REVERB_S / FRAME_S)
LONG_AGO_FRAMES = 1_000_000
RESTS_AFTER_FRAMES = 150  # of a silent speaker; by then AEC3 holds no echo and has learnt the room's noise

# Learning the room.
PROVING_FRAMES = FITTED_FRAMES // 2  # of speech played and no user, after which the room is known
HINDSIGHT_FRAMES = 4  # that each frame waits for, until then
FIRST_FIT_EVERY_FRAMES = 3
FIRST_FIT_MISS_SHARE = 0.12  # of an echo, which such an early fit may leave
SWEEP_FRAMES = int(SWEEP_S / FRAME_S) + SPAN_FRAMES  # with its echo
FIT_EVERY_FRAMES = 16  # once the room is known
URGENT_FIT_SPEEDUP = 4

_TAPER = np.hanning(FRAME).astype(np.float32)
_BAND_STARTS = [3, 8, 13, 19, 26, 35, 46, 60, 78, 100, 130, 170]  # bins of a frame's spectrum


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
    suppressed: Samples  # by AEC3
    echo_due: bool


class EchoCanceller:
    """Runs AEC3 and the linear model, and picks for each frame the output that keeps most of the user's voice."""

    def __init__(self, enabled: bool = True) -> None:
        self._enabled = enabled
        self._frames_since_sound = LONG_AGO_FRAMES  # from the speaker
        self._frames_since_speech = LONG_AGO_FRAMES  # from the speaker
        self._frames_since_user = LONG_AGO_FRAMES
        self._expects_sweep = False
        self._in_sweep: list[Cleaned] = []  # held back until the sweep and its echo are over
        self._undecided: deque[_Frame] = deque()
        self._decided: list[Cleaned] = []
        self.forget()

    def forget(self) -> None:
        """Starts learning anew, as the echo now takes another path. That of what has just been played is still due."""
        self._decided = self.flush()
        self._knows_room = False
        self._aec3 = Aec3()
        self._aec3_idle_frames = 0
        self._path = EchoPath()
        self._misses: deque[float] = deque(maxlen=PROVING_FRAMES)  # the residual's RMS in frames without the user
        self._frames_since_fit = 0
        self.delay_s: float | None = None

    def expect_sweep(self) -> None:
        """Notes that the next sound is a sweep.

        A sweep covers every pitch, so how well the model fits it shows how well it will predict speech.
        """
        self._expects_sweep = True

    def process(self, mic: Samples, played: Samples, is_speech: bool) -> list[Cleaned]:
        """Takes the next frame, and returns those that are finished.

        Every frame comes out once and in order: as a rule at once, but a few frames late while the room is new.
        """
        is_sounding = rms(played) > AUDIBLE_RMS
        self._frames_since_sound = 0 if is_sounding else self._frames_since_sound + 1
        self._frames_since_speech = 0 if is_sounding and is_speech else self._frames_since_speech + 1
        echo_lasts_s = (self.delay_s or UNKNOWN_DELAY_S) + REVERB_S
        echo_due = self._frames_since_speech * FRAME_S < echo_lasts_s
        if not self._enabled:
            return [Cleaned(mic, may_be_user=not echo_due, echo_due=echo_due)]

        frame = _Frame(mic, self._suppress(mic, played, is_sounding), echo_due)
        starts_sweep = self._expects_sweep and is_sounding
        if starts_sweep:
            self._expects_sweep = False
        if (starts_sweep or self._in_sweep) and not self._speech_may_echo:
            return self._process_in_sweep(frame, played)
        if self._speech_may_echo and not self._knows_room:
            return self._process_in_new_room(frame, played)
        return [*self.flush(), self._decide_at_once(frame, played)]

    def flush(self) -> list[Cleaned]:
        """Returns the frames that have yet to come out."""
        self._release_sweep()
        self._decide_in_hindsight()
        return self._take_decided()

    @property
    def _speech_may_echo(self) -> bool:
        """Whether speech was played within the span of the linear model."""
        return self._frames_since_speech <= SPAN_FRAMES

    def _suppress(self, mic: Samples, played: Samples, is_sounding: bool) -> Samples:
        """Returns the frame as AEC3 leaves it. AEC3 is not run while the speaker has long been silent."""
        self._aec3_idle_frames = 0 if is_sounding else self._aec3_idle_frames + 1
        if self._aec3_idle_frames >= RESTS_AFTER_FRAMES:
            return mic
        return self._aec3.process(mic, played)

    def _process_in_sweep(self, frame: _Frame, played: Samples) -> list[Cleaned]:
        self._in_sweep.append(self._decide_at_once(frame, played))
        if len(self._in_sweep) != SWEEP_FRAMES:
            return []
        self._conclude_sweep()
        return self.flush()

    def _process_in_new_room(self, frame: _Frame, played: Samples) -> list[Cleaned]:
        self._release_sweep()
        self._path.remember(played, frame.mic)
        self._undecided.append(frame)
        if len(self._undecided) >= HINDSIGHT_FRAMES + FIRST_FIT_EVERY_FRAMES:
            self._decide_in_hindsight(keep=HINDSIGHT_FRAMES)
            self._knows_room = len(self._misses) == PROVING_FRAMES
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
        tolerated = max(2 * noise, FIRST_FIT_MISS_SHARE * rms(heard_levels))
        sweep_was_alone = np.percentile(residual_levels, MISS_PERCENTILE) < tolerated
        if not sweep_was_alone:
            return
        self._misses.extend(residual_levels)
        self._knows_room = True
        if self.delay_s is not None:
            echo_frames = round((self.delay_s + SWEEP_S + REVERB_S) / FRAME_S)
            with_echo = self._in_sweep[:echo_frames]
            self._in_sweep[:echo_frames] = [Cleaned(each.audio, may_be_user=False) for each in with_echo]

    def _release_sweep(self) -> None:
        self._decided += self._in_sweep
        self._in_sweep = []

    def _decide_at_once(self, frame: _Frame, played: Samples) -> Cleaned:
        """Cleans the frame with the echo that the model predicts, and lets the model learn from it."""
        if self._frames_since_sound > SPAN_FRAMES:
            return Cleaned(frame.mic)
        self._path.remember(played, frame.mic)
        nearby_echoes = self._path.predict()
        residual = frame.mic - nearby_echoes[1]
        if self._speech_may_echo:
            residual_echo_rms = float(np.percentile(self._misses, MISS_PERCENTILE))
            cleaned = self._choose_output(frame, residual, nearby_echoes, residual_echo_rms)
        else:
            # A cue is no speech, so the detector can be left to pass over it, and the user's first word stays whole.
            cleaned = Cleaned(residual)
        self._fit_if_due(is_urgent=rms(residual) > HARMLESS_RMS and not cleaned.may_be_user)
        return cleaned

    def _decide_in_hindsight(self, keep: int = 0) -> None:
        """Fits the model to all that has been heard, and cleans the undecided frames but for the last `keep`.

        With no record of misses to go by, a voice must stand above the noise and a share of the echo.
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
            residual_echo_rms = max(noise, FIRST_FIT_MISS_SHARE * float(levels(reverberating).max()))
            residual = frame.mic - echoes[index]
            nearby_echoes = echoes[max(index - 1, 0) : index + 2]
            self._decided.append(self._choose_output(frame, residual, nearby_echoes, residual_echo_rms))

    def _choose_output(
        self, frame: _Frame, residual: Samples, nearby_echoes: Samples, residual_echo_rms: float
    ) -> Cleaned:
        """Decides whether the frame may hold the user, and whether to give out the residual or AEC3's output.

        `nearby_echoes` is the model's echo in this frame and its neighbours, of which it may leave `residual_echo_rms`.
        """
        level = rms(residual)
        is_unexplained = _unexplained_rms(frame.mic, nearby_echoes) > UNEXPLAINED_SHARE * level
        stands_out = is_unexplained and level > VOICE_MARGIN * residual_echo_rms
        survives_aec3 = is_unexplained and rms(frame.suppressed) > SURVIVING_SHARE * level

        is_user = stands_out or (survives_aec3 and level > HARMLESS_RMS)
        self._frames_since_user = 0 if is_user else self._frames_since_user + 1
        user_lingers = self._frames_since_user < USER_LINGERS_FRAMES
        if user_lingers:
            self._path.doubt(frames_ago=len(self._undecided))
        else:
            self._misses.append(level)

        residual_is_clean = residual_echo_rms < HARMLESS_RMS and (level < VOICE_MARGIN * HARMLESS_RMS or survives_aec3)
        # Until it too knows the room, AEC3 leaves nothing of a word's softer sounds.
        aec3_would_mute_user = (is_unexplained or user_lingers) and not self._knows_room
        prefers_residual = stands_out or not frame.echo_due or residual_is_clean or aec3_would_mute_user
        audio = residual if prefers_residual else frame.suppressed
        return Cleaned(
            audio, may_be_user=stands_out or survives_aec3, echo_due=frame.echo_due, residual_echo_rms=residual_echo_rms
        )

    def _fit_if_due(self, is_urgent: bool) -> None:
        """Fits the model every so many frames: more often in a sweep, or while it leaves an audible echo."""
        self._frames_since_fit += URGENT_FIT_SPEEDUP if is_urgent or self._in_sweep else 1
        if self._frames_since_fit >= FIT_EVERY_FRAMES:
            self._frames_since_fit = 0
            self._path.fit()
            self.delay_s = self._path.delay_s()


def _unexplained_rms(mic: Samples, echoes: Samples) -> float:
    """Returns the RMS of what the microphone has beyond the echoes' spectrum.

    It ignores phase, and so survives a change of delay.
    """
    spectra = np.fft.rfft(np.vstack([mic, echoes]) * _TAPER)
    band_power = np.add.reduceat(np.abs(spectra) ** 2, _BAND_STARTS, axis=1)
    mic_power = band_power[0]
    echo_power = band_power[1:].max(axis=0)
    surplus = np.maximum(mic_power - 2 * echo_power, 0).sum()
    return float(np.sqrt(surplus * 2 / (FRAME * (_TAPER @ _TAPER))))  # by Parseval's theorem
