"""The sounds that tell the user that the microphone is live."""

import sys
from pathlib import Path

import numpy as np

from talk.audio.samples import Samples, faded, silence
from talk.settings import Settings, user_path

SYSTEM_SOUNDS = Path("/System/Library/Sounds")
SWEEP_S, SWEEP_FROM_HZ, SWEEP_TO_HZ = 0.3, 150, 7000


def ready_cue(settings: Settings, rate: int, sweep: bool = False) -> Samples:
    """Empty when cues are off, or when there is only the terminal's bell to fall back on."""
    if not settings.ready_cue:
        return silence()
    if settings.beep:
        return _sweep(rate) if sweep else _beep(settings.beep_freq, settings.beep_ms / 1000, rate)
    name = settings.ready_sound or ("Tink.aiff" if sys.platform == "darwin" else "")
    if not name:
        return silence()
    from talk.audio.files import read_audio

    return read_audio(SYSTEM_SOUNDS / name if (SYSTEM_SOUNDS / name).is_file() else user_path(name), rate)


def _beep(hertz: float, seconds: float, rate: int) -> Samples:
    times = np.arange(round(seconds * rate)) / rate
    return faded((0.12 * np.sin(2 * np.pi * hertz * times)).astype(np.float32), rate // 100, rate // 100)


def _sweep(rate: int) -> Samples:
    """Rises through every pitch of speech, so that its echo shows the canceller the room before the first reply."""
    hertz = np.geomspace(SWEEP_FROM_HZ, min(SWEEP_TO_HZ, 0.45 * rate), round(SWEEP_S * rate))
    return faded((0.08 * np.sin(2 * np.pi * np.cumsum(hertz) / rate)).astype(np.float32), rate // 50, rate // 25)
