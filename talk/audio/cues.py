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
SWEEP_S = 0.3
SWEEP_FROM_HZ = 150
SWEEP_TO_HZ = 7000
SWEEP_TO_SHARE_OF_RATE = 0.45  # at most, to stay under the Nyquist frequency
SWEEP_LEVEL = 0.08
BEEP_LEVEL = 0.12
NOTE_S = 0.07
SOUND_RATE = 48_000
LONGEST_SOUND_S = 30

Signal = Literal["heard", "delivered", "muted", "unmuted", "ended", "asleep", "awake", "scratched", "done", "refused"]
SIGNALS = {  # the level, and the notes in Hz
    "heard": (0.04, [1320]),
    "delivered": (0.1, [880, 1320]),
    "muted": (0.1, [660, 440]),
    "unmuted": (0.1, [440, 660]),
    "ended": (0.1, [660, 550, 440]),
    "asleep": (0.1, [880, 660, 330]),
    "awake": (0.1, [330, 660, 880]),
    "scratched": (0.1, [990, 495]),
    "done": (0.08, [990]),  # of any other spoken control
    "refused": (0.1, [220, 220]),  # a control that has nothing to act on, or is at its limit
}


def read_cue_sound(settings: CueSettings) -> Samples:
    """Returns the sound that takes the place of the beep, at SOUND_RATE. It is empty if there is none."""
    name = settings.ready_sound
    if not name and sys.platform == "darwin":
        name = "Tink.aiff"
    if settings.beep or not (settings.ready_cue and name):
        return silence()
    from talk.audio.files import read_chunks

    path = SYSTEM_SOUNDS / name
    if not path.is_file():
        path = user_path(name)
    if path.exists() and not path.is_file():
        raise TalkError(f"the cue {path} is not a plain file", "Set TALK_READY_SOUND to an audio file.")
    sound = silence()
    for chunk in read_chunks(path, SOUND_RATE):
        sound = np.concatenate([sound, chunk])
        if len(sound) > LONGEST_SOUND_S * SOUND_RATE:
            raise TalkError(f"the cue {path} is over {LONGEST_SOUND_S} s long", "Give a shorter sound.")
    return sound


def ready_cue(settings: CueSettings, sound: Samples, rate: int, sweep: bool = False) -> Samples:
    """Returns the sound that says that the microphone is open. `sound` is what `read_cue_sound` gave.

    It is empty when cues are off, or when there is only the terminal's bell to fall back on.
    """
    if not settings.ready_cue:
        return silence()
    if settings.beep:
        return _sweep(rate) if sweep else _beep(settings.beep_freq, settings.beep_ms / 1000, rate)
    return Resampler(SOUND_RATE, rate)(sound, last=True)


def signal_cue(name: Signal, settings: CueSettings, rate: int) -> Samples:
    """Returns the notes of that signal, or nothing when cues are off."""
    if not settings.ready_cue:
        return silence()
    level, notes = SIGNALS[name]
    return np.concatenate([_beep(hertz, NOTE_S, rate, level) for hertz in notes])


def _beep(hertz: float, duration_s: float, rate: int, level: float = BEEP_LEVEL) -> Samples:
    times = np.arange(round(duration_s * rate)) / rate
    tone = level * np.sin(2 * np.pi * hertz * times)
    return faded(tone.astype(np.float32), rise=rate // 100, fall=rate // 100)


def _sweep(rate: int) -> Samples:
    """Returns a tone that rises through every pitch of speech.

    Its echo shows the canceller the room before the first reply.
    """
    highest_hz = min(SWEEP_TO_HZ, SWEEP_TO_SHARE_OF_RATE * rate)
    hertz = np.geomspace(SWEEP_FROM_HZ, highest_hz, round(SWEEP_S * rate))
    tone = SWEEP_LEVEL * np.sin(2 * np.pi * np.cumsum(hertz) / rate)
    return faded(tone.astype(np.float32), rise=rate // 50, fall=rate // 25)
