"""The variables that libraries read for themselves, and that the service therefore takes over from each caller."""

import os

NAMES = ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "TALK_CONFIG", "AUDIODEV")
PREFIXES = ("PULSE_", "PIPEWIRE_", "ALSA_", "JACK_", "PA_")


def is_adopted(name: str) -> bool:
    return name in NAMES or name.startswith(PREFIXES)


def surroundings() -> dict[str, str]:
    found = {name: value for name, value in os.environ.items() if is_adopted(name)}
    if found.get("TALK_CONFIG"):
        found["TALK_CONFIG"] = os.path.abspath(os.path.expanduser(found["TALK_CONFIG"]))  # noqa: PTH100, PTH111
    return found


def adopt(wanted: dict[str, str]) -> None:
    for name in surroundings().keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted)
