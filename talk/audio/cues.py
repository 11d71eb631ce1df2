"""The sounds that tell the user what the microphone is doing."""

import sys
from pathlib import Path
from typing import Literal

import numpy as np

from talk.audio.samples import Resampler, Samples, faded, silence
from talk.errors import TalkError
from talk.paths import user_path
from talk.settings.audio import CueSettings

SYSTEM_SOUNDS = Path("/System/Library/Sounds")
SWEEP_S, SWEEP_FROM_HZ, SWEEP_TO_HZ = 0.3, 150, 7000
NOTE_S = 0.07
SOUND_RATE = 48_000
LONGEST_SOUND_S = 30

Signal = Literal["heard", "muted", "unmuted", "ended"]
SIGNALS = {  # the level, and the notes in Hz
    "heard": (0.04, [1320]),
    "muted": (0.1, [660, 440]),
    "unmuted": (0.1, [440, 660]),
    "ended": (0.1, [660, 550, 440]),
}


def read_cue_sound(settings: CueSettings) -> Samples:
    """The file that takes the place of the beep, at SOUND_RATE. Empty if there is none."""
    name = settings.ready_sound or ("Tink.aiff" if sys.platform == "darwin" else "")
    if settings.beep or not (settings.ready_cue and name):
        return silence()
    from talk.audio.files import read_blocks

    path = SYSTEM_SOUNDS / name if (SYSTEM_SOUNDS / name).is_file() else user_path(name)
    if path.exists() and not path.is_file():
        raise TalkError(f"the cue {path} is not a plain file", "Set TALK_READY_SOUND to an audio file.")
    sound = silence()
    for piece in read_blocks(path, SOUND_RATE):
        sound = np.concatenate([sound, piece])
        if len(sound) > LONGEST_SOUND_S * SOUND_RATE:
            raise TalkError(f"the cue {path} is over {LONGEST_SOUND_S} s long", "Give a shorter sound.")
    return sound


def ready_cue(settings: CueSettings, sound: Samples, rate: int, sweep: bool = False) -> Samples:
    """Empty when cues are off, or when there is only the terminal's bell to fall back on."""
    if not settings.ready_cue:
        return silence()
    if settings.beep:
        return _sweep(rate) if sweep else _beep(settings.beep_freq, settings.beep_ms / 1000, rate)
    return Resampler(SOUND_RATE, rate)(sound, last=True)


def signal_cue(name: Signal, settings: CueSettings, rate: int) -> Samples:
    level, notes = SIGNALS[name]
    return np.concatenate([_beep(hertz, NOTE_S, rate, level) for hertz in notes]) if settings.ready_cue else silence()


def _beep(hertz: float, seconds: float, rate: int, level: float = 0.12) -> Samples:
    times = np.arange(round(seconds * rate)) / rate
    return faded((level * np.sin(2 * np.pi * hertz * times)).astype(np.float32), rate // 100, rate // 100)


def _sweep(rate: int) -> Samples:
    """Rises through every pitch of speech, so that its echo shows the canceller the room before the first reply."""
    hertz = np.geomspace(SWEEP_FROM_HZ, min(SWEEP_TO_HZ, 0.45 * rate), round(SWEEP_S * rate))
    return faded((0.08 * np.sin(2 * np.pi * np.cumsum(hertz) / rate)).astype(np.float32), rate // 50, rate // 25)
