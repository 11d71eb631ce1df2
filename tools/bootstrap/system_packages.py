"""PortAudio, and the sound server of the tests' virtual room, from the system's package manager."""

import ctypes.util
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from bootstrap.console import SetupError, say
from bootstrap.project import VENV


class Manager(NamedTuple):
    """A package manager's command to install, and its names for the packages."""

    install: str
    portaudio: str
    room: str  # what the tests' virtual room needs


MANAGERS = (
    Manager("apt-get install -y -qq", "libportaudio2", "pulseaudio pulseaudio-utils libasound2-plugins"),
    Manager("dnf install -y", "portaudio", "pulseaudio pulseaudio-utils alsa-plugins-pulseaudio"),
    Manager("pacman -S --needed --noconfirm", "portaudio", "pulseaudio pulseaudio-alsa"),
    Manager("zypper --non-interactive install", "libportaudio2", "pulseaudio pulseaudio-utils alsa-plugins-pulse"),
)


def install_system_packages(testing: bool) -> None:
    """Only Linux needs any: sounddevice brings PortAudio along elsewhere."""
    if sys.platform != "linux":
        return
    needs_room = testing and not _has_room()
    tried = VENV / "portaudio-tried"
    has_given_up = tried.exists() and not testing
    if not needs_room and (has_given_up or ctypes.util.find_library("portaudio")):
        return
    manager = next((each for each in MANAGERS if shutil.which(each.install.split()[0])), None)
    if manager is None:
        say("install PortAudio with your package manager; without it there is only typing and `loop --sim`")
        return
    sudo = ["sudo"] if os.geteuid() and shutil.which("sudo") else []
    command = [*sudo, *manager.install.split(), manager.portaudio]
    if needs_room:
        command += manager.room.split()
    say(f"installing system packages: {' '.join(command)}")
    if manager.install.startswith("apt-get"):
        _succeeds(*sudo, "apt-get", "update", "-qq")
    if not _succeeds(*command):
        if testing:
            raise SetupError("the tests need those packages", f"Run this as root: {' '.join(command)}")
        say(f"there will be no microphone or speaker until you run this as root: {' '.join(command)}")
    tried.touch()


def _has_room() -> bool:
    has_alsa_plugin = any(Path("/usr").glob("lib*/**/alsa-lib/libasound_module_pcm_pulse.so"))
    return bool(has_alsa_plugin and shutil.which("pulseaudio") and shutil.which("pacat"))


def _succeeds(*command: str) -> bool:
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, env=environment).returncode == 0
