"""What PortAudio does not tell: the system's default devices as they are now, and why a microphone may be silent."""

import os
import platform
import re
import subprocess
import sys
import threading
from contextlib import suppress

from talk.audio.device.selection import Role
from talk.audio.device.system_devices import system_devices

FIRST_LOOK_S = 0.5  # out of the way of the first sound
LOOK_EVERY_S = 0.5
RECONNECT_S = 3.0  # to a sound server that has gone
FAINTEST_VOLUME_PERCENT = 10  # which is 60 dB down

Defaults = dict[Role, str]


def input_fault() -> str:
    """Returns why the sound server lets nothing through from its microphone, or "" if it does or cannot be asked."""
    source = os.environ.get("PULSE_SOURCE") or "@DEFAULT_SOURCE@"
    with suppress(OSError):
        if "yes" in _pactl_output("get-source-mute", source):
            return "muted in the system"
        percents = [int(each) for each in re.findall(r"(\d+)%", _pactl_output("get-source-volume", source))]
        if percents and max(percents) <= FAINTEST_VOLUME_PERCENT:
            return f"turned down to {max(percents)}% in the system"
    return ""


def silence_remedy() -> str:
    """Returns this system's advice for a microphone that gives only zeros."""
    if sys.platform == "darwin":
        return "Unmute it, or allow your terminal in System Settings, Privacy and Security, Microphone, and try again."
    if sys.platform == "win32":
        return "Unmute it, and allow desktop apps in Settings, Privacy and security, Microphone."
    if "microsoft" in platform.release().lower():
        return "Unmute it in Windows, and allow desktop apps in its Settings, Privacy and security, Microphone."
    return "Unmute it, turn it up, or choose another input, in the system's sound settings."


class DefaultsWatch:
    """Keeps the system's default devices in `now`, from a thread of its own.

    `now` is empty until the first look, and stays so where the system cannot be asked.
    """

    def __init__(self, behind_server: bool) -> None:
        self.now: Defaults = {}
        self._closed = threading.Event()
        self._events: subprocess.Popen[str] | None = None
        if behind_server:
            threading.Thread(target=self._watch_server, daemon=True).start()
        elif self._look():
            threading.Thread(target=self._watch_system, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        if self._events:
            self._events.kill()

    def _watch_system(self) -> None:
        while not self._closed.wait(LOOK_EVERY_S):
            self._look()

    def _look(self) -> bool:
        """Asks the system, and returns whether that can be done."""
        devices = system_devices()
        if devices:
            self.now = {"microphone": devices.microphone, "speaker": devices.speaker}
        return devices is not None

    def _watch_server(self) -> None:
        wait_s = FIRST_LOOK_S
        while not self._closed.wait(wait_s):
            wait_s = RECONNECT_S
            self._follow_server()

    def _follow_server(self) -> None:
        """Follows the sound server's events until this is closed or the server goes. Polling would cost more."""
        with suppress(OSError), _pactl("subscribe") as events:
            self._events = events
            if self._closed.is_set():
                events.kill()
            self.now = self.now | _server_defaults()
            for event in events.stdout or ():
                if "on server" in event:
                    self.now = self.now | _server_defaults()


def _pactl(*arguments: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        ["pactl", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"LC_ALL": "C"},
        errors="replace",
    )


def _pactl_output(*arguments: str) -> str:
    with _pactl(*arguments) as process:
        output, _ = process.communicate()
    return output


def _server_defaults() -> Defaults:
    """Returns the names of the sound server's defaults, or of those that PULSE_SOURCE and PULSE_SINK put in place."""
    info = _pactl_output("info")
    roles: dict[str, Role] = {"Source": "microphone", "Sink": "speaker"}
    defaults = {}
    for kind, name in re.findall(r"^Default (Source|Sink): (.+)", info, re.MULTILINE):
        defaults[roles[kind]] = os.environ.get(f"PULSE_{kind.upper()}") or name
    return defaults
