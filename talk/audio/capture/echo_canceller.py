"""Takes the speaker's sound out of the microphone's, and says whether what is left can be the user.

AEC3 copes with any device, but it mutes the start of the user's speech along with the echo, even on headphones.
So a linear model runs beside it, and is believed for as long as it has been predicting the echo well.
In a new room neither can tell a voice from the first of the echo, so each frame waits for a few more to be heard.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
import pywebrtc_audio

from talk.audio.capture.echo_path import FITTED_FRAMES, SPAN_FRAMES, EchoPath
from talk.audio.cues import SWEEP_S
from talk.audio.samples import FRAME, FRAME_S, RATE, Fifo, Samples, levels, rms, silence

AEC3_STEP = RATE // 100
SOUNDING = 1e-3  # RMS of playback that can be heard again
MARGIN = 3.0  # how far a voice must stand above the model's recent misses
HARMLESS = 0.006  # misses below this RMS do not disturb recognition
USER_LINGERS_FRAMES = 6  # a word's softer sounds, between those that stand out, are no echo to learn from either
UNKNOWN_DELAY_S = 0.3
RING_S = 0.15
RING_FRAMES = int(RING_S / FRAME_S)
RESTS_AFTER_FRAMES = 150  # of a silent speaker; by then AEC3 holds no echo and has learnt the room's noise
PROVING_FRAMES = FITTED_FRAMES // 2  # of speech played and no user, after which the room is known
HINDSIGHT_FRAMES, FIRST_FIT_EVERY = 4, 3  # until then
SWEEP_FRAMES = int(SWEEP_S / FRAME_S) + SPAN_FRAMES  # with its echo
FIRST_FIT_MISSES = 0.12  # the share of an echo that such a fit may leave
_TAPER = np.hanning(FRAME).astype(np.float32)
_BANDS = [3, 8, 13, 19, 26, 35, 46, 60, 78, 100, 130, 170]  # first bins


@dataclass(frozen=True)
class Cleaned:
    audio: Samples
    may_be_user: bool = True
    echo_due: bool = False  # speech from the speaker may be reaching the microphone in this frame
    missed: float = 0.0  # the RMS that the linear model has lately left of the echo


@dataclass(frozen=True)
class _Frame:
    mic: Samples
    suppressed: Samples  # by AEC3
    echo_due: bool


class EchoCanceller:
    def __init__(self, enabled: bool = True) -> None:
        self._enabled = enabled
        self._since_sound = self._since_speech = self._since_user = 1_000_000
        self._expects_sweep = False
        self._in_sweep: list[Cleaned] = []
        self._undecided: deque[_Frame] = deque()
        self._decided: list[Cleaned] = []
        self.forget()

    def forget(self) -> None:
        """The echo now takes another way. That of what has just been played is still due."""
        self._decided = self.flush()
        self._knows_room = False
        self._aec3 = _Aec3()
        self._path = EchoPath()
        self._misses: deque[float] = deque(maxlen=PROVING_FRAMES)
        self._since_fit = self._unused = 0
        self.delay_s: float | None = None

    def expect_sweep(self) -> None:
        """A sweep covers every pitch, so how well the model fits it shows how well it will predict speech."""
        self._expects_sweep = True

    def process(self, mic: Samples, played: Samples, is_speech: bool) -> list[Cleaned]:
        """Every frame comes out once and in order: as a rule at once, but a few frames late while the room is new."""
        sounding = rms(played) > SOUNDING
        self._since_sound = 0 if sounding else self._since_sound + 1
        self._since_speech = 0 if sounding and is_speech else self._since_speech + 1
        echo_due = self._since_speech * FRAME_S < (self.delay_s or UNKNOWN_DELAY_S) + RING_S
        if not self._enabled:
            return [Cleaned(mic, not echo_due, echo_due)]
        self._unused = 0 if sounding else self._unused + 1
        frame = _Frame(mic, self._aec3.process(mic, played) if self._unused < RESTS_AFTER_FRAMES else mic, echo_due)
        starts_sweep, self._expects_sweep = self._expects_sweep and sounding, self._expects_sweep and not sounding
        if (starts_sweep or self._in_sweep) and self._since_speech > SPAN_FRAMES:
            self._in_sweep.append(self._decide_at_once(frame, played))
            return self._conclude_sweep() if len(self._in_sweep) == SWEEP_FRAMES else []
        if self._knows_room or self._since_speech > SPAN_FRAMES:
            return [*self.flush(), self._decide_at_once(frame, played)]
        self._release_sweep()
        self._path.remember(played, mic)
        self._undecided.append(frame)
        if len(self._undecided) >= HINDSIGHT_FRAMES + FIRST_FIT_EVERY:
            self._decide_in_hindsight(keep=HINDSIGHT_FRAMES)
            self._knows_room = len(self._misses) == PROVING_FRAMES
        return self._take_decided()

    def flush(self) -> list[Cleaned]:
        """The frames that have yet to come out."""
        self._release_sweep()
        self._decide_in_hindsight()
        return self._take_decided()

    def _take_decided(self) -> list[Cleaned]:
        decided, self._decided = self._decided, []
        return decided

    def _conclude_sweep(self) -> list[Cleaned]:
        """Unlike the other cues a sweep can pass for a voice. It was alone if the model explains what was heard."""
        left, heard = self._path.fit(), self._path.heard_levels()
        if np.percentile(left, 90) < max(2 * float(heard.min()), FIRST_FIT_MISSES * rms(heard)):
            self._misses.extend(left)
            self._knows_room = True
            echo_frames = 0 if self.delay_s is None else round((self.delay_s + SWEEP_S + RING_S) / FRAME_S)
            self._in_sweep[:echo_frames] = [Cleaned(each.audio, False) for each in self._in_sweep[:echo_frames]]
        return self.flush()

    def _release_sweep(self) -> None:
        self._decided += self._in_sweep
        self._in_sweep = []

    def _decide_at_once(self, frame: _Frame, played: Samples) -> Cleaned:
        if self._since_sound > SPAN_FRAMES:
            return Cleaned(frame.mic)
        self._path.remember(played, frame.mic)
        echoes = self._path.predict()
        rest = frame.mic - echoes[1]
        if self._since_speech > SPAN_FRAMES:
            # A cue is no speech, so the detector can be left to pass over it, and the user's first word stays whole.
            cleaned = Cleaned(rest)
        else:
            cleaned = self._choose(frame, rest, echoes, missed=float(np.percentile(self._misses, 90)))
        self._learn(rms(rest) > HARMLESS and not cleaned.may_be_user)
        return cleaned

    def _decide_in_hindsight(self, keep: int = 0) -> None:
        """With no record of misses to go by, a voice must stand above the noise and a share of the echo."""
        if len(self._undecided) <= keep:
            return
        heard, echoes = self._path.first_fit()
        self.delay_s = self._path.delay_s()
        left = levels(heard - echoes)[heard.any(axis=1)]  # a device starts with zeros
        noise = float(np.percentile(left, 10)) if len(left) else 0.0
        while len(self._undecided) > keep:
            at = len(echoes) - len(self._undecided)
            frame, ringing = self._undecided.popleft(), echoes[max(at - RING_FRAMES, 0) : at + 2]
            missed = max(noise, FIRST_FIT_MISSES * float(levels(ringing).max()))
            self._decided.append(self._choose(frame, frame.mic - echoes[at], echoes[max(at - 1, 0) : at + 2], missed))

    def _choose(self, frame: _Frame, rest: Samples, echoes: Samples, missed: float) -> Cleaned:
        level = rms(rest)
        is_new = _unexplained(frame.mic, echoes) > 0.4 * level
        stands_out = is_new and level > MARGIN * missed
        survives_aec3 = is_new and rms(frame.suppressed) > 0.5 * level
        self._since_user = 0 if stands_out or (survives_aec3 and level > HARMLESS) else self._since_user + 1
        if user_lingers := self._since_user < USER_LINGERS_FRAMES:
            self._path.doubt(frames_ago=len(self._undecided))
        else:
            self._misses.append(level)
        is_clean = missed < HARMLESS and (level < MARGIN * HARMLESS or survives_aec3)
        # Until it too knows the room, AEC3 leaves nothing of a word's softer sounds.
        linear = stands_out or not frame.echo_due or is_clean or ((is_new or user_lingers) and not self._knows_room)
        return Cleaned(rest if linear else frame.suppressed, stands_out or survives_aec3, frame.echo_due, missed)

    def _learn(self, urgently: bool) -> None:
        self._since_fit += 4 if urgently or self._in_sweep else 1
        if self._since_fit >= 16:
            self._since_fit = 0
            self._path.fit()
            self.delay_s = self._path.delay_s()


def _unexplained(mic: Samples, echoes: Samples) -> float:
    """The RMS of what the microphone has beyond the echo's spectrum. Ignoring phase, it survives a change of delay."""
    power = np.add.reduceat(np.abs(np.fft.rfft(np.vstack([mic, echoes]) * _TAPER)) ** 2, _BANDS, axis=1)
    surplus = np.maximum(power[0] - 2 * power[1:].max(axis=0), 0).sum()
    return float(np.sqrt(surplus * 2 / (FRAME * (_TAPER @ _TAPER))))


class _Aec3:
    """AEC3 works in steps of 10 ms, which do not divide a frame, so its output runs one step late."""

    def __init__(self) -> None:
        self._aec = pywebrtc_audio.EchoCanceller(RATE)
        self._mic, self._played, self._out = Fifo(), Fifo(), Fifo()
        self._out.put(silence(AEC3_STEP))

    def process(self, mic: Samples, played: Samples) -> Samples:
        self._mic.put(mic)
        self._played.put(played)
        count = len(self._mic) // AEC3_STEP * AEC3_STEP
        self._out.put(self._aec.process(self._mic.take(count), self._played.take(count)))
        return self._out.take(FRAME)
