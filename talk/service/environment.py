"""The variables that choose the sound server. The audio libraries read them once, so a service cannot change them."""

import os
from collections.abc import Mapping

PREFIXES = ("PULSE_", "PIPEWIRE_", "ALSA_", "JACK_", "PA_", "AUDIODEV")


def audio_variables(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name.startswith(PREFIXES)}
