"""PortAudio, and the sound server of the tests' virtual room, from the system's package manager."""

import ctypes.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

from bootstrap.console import SetupError, say
from bootstrap.project import VENV

# For each package manager: its command, PortAudio, and what the tests' virtual room needs.
MANAGERS = (
    ("apt-get install -y -qq", "libportaudio2", "pulseaudio pulseaudio-utils libasound2-plugins"),
    ("dnf install -y", "portaudio", "pulseaudio pulseaudio-utils alsa-plugins-pulseaudio"),
    ("pacman -S --needed --noconfirm", "portaudio", "pulseaudio pulseaudio-alsa"),
    ("zypper --non-interactive install", "libportaudio2", "pulseaudio pulseaudio-utils alsa-plugins-pulse"),
)


def install_system_packages(testing: bool) -> None:
    """Only Linux needs any: sounddevice brings PortAudio along elsewhere."""
    if sys.platform != "linux":
        return
    has_plugin = any(Path("/usr").glob("lib*/**/alsa-lib/libasound_module_pcm_pulse.so")) if testing else True
    needs_room = testing and not (shutil.which("pulseaudio") and shutil.which("pacat") and has_plugin)
    tried = VENV / "portaudio-tried"
    if not needs_room and ((tried.exists() and not testing) or ctypes.util.find_library("portaudio")):
        return
    manager = next((each for each in MANAGERS if shutil.which(each[0].split()[0])), None)
    if manager is None:
        say("install PortAudio with your package manager; without it there is only typing and `loop --sim`")
        return
    install, portaudio, room = manager
    sudo = ["sudo"] if os.geteuid() and shutil.which("sudo") else []
    command = [*sudo, *install.split(), portaudio, *(room.split() if needs_room else [])]
    say(f"installing system packages: {' '.join(command)}")
    if install.startswith("apt-get"):
        _succeeds(*sudo, "apt-get", "update", "-qq")
    if not _succeeds(*command):
        if testing:
            raise SetupError("the tests need those packages", f"Run this as root: {' '.join(command)}")
        say(f"there will be no microphone or speaker until you run this as root: {' '.join(command)}")
    tried.touch()


def _succeeds(*command: str) -> bool:
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, env=environment).returncode == 0
