"""The system's own, current view of its audio devices, where it can be asked quickly: on macOS and Windows."""

import sys
from typing import NamedTuple

from talk.audio.device import core_audio, winmm

SYSTEM = {"darwin": core_audio, "win32": winmm}.get(sys.platform)


class SystemDevices(NamedTuple):
    """Each device is told by an id on macOS, and by its name on Windows."""

    listed: tuple[str, ...]
    microphone: str
    speaker: str


def system_devices() -> SystemDevices | None:
    """Returns the devices and the two defaults, or None if this system cannot be asked."""
    if not SYSTEM:
        return None
    return SystemDevices(SYSTEM.devices(), SYSTEM.default(is_input=True), SYSTEM.default(is_input=False))
