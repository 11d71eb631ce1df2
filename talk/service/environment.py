"""The variables that tell which sound server and microphone a process gets. A running service cannot change them."""

import os
from collections.abc import Mapping

PREFIXES = ("PULSE_", "PIPEWIRE_", "ALSA_", "JACK_", "PA_", "AUDIODEV")
APP_VARIABLE = "__CFBundleIdentifier"


def audio_variables(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name.startswith(PREFIXES)}


def app_of(environment: Mapping[str, str] = os.environ) -> str:
    """Returns the macOS app that the process was started from, or an empty text. The microphone is granted to that."""
    return environment.get(APP_VARIABLE, "")


def device_variables() -> dict[str, str]:
    """Returns the variables by which a service can tell whether it has the devices that this process would."""
    return audio_variables() | ({APP_VARIABLE: app_of()} if app_of() else {})
