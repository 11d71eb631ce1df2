"""What PortAudio does not tell: the system's default devices as they are now, and why a microphone may be silent."""

import ctypes
import os
import platform
import re
import subprocess
import sys
import threading
from contextlib import suppress
from itertools import chain
from typing import Any

from talk.audio.device.selection import Role

FIRST_LOOK_S, LOOK_EVERY_S = 0.5, 3.0  # the first is out of the way of the first sound

Defaults = dict[Role, str]


def silence_remedy() -> str:
    if sys.platform == "darwin":
        return "Unmute it, and allow your terminal in System Settings, Privacy and Security, Microphone."
    if sys.platform == "win32":
        return "Unmute it, and allow desktop apps in Settings, Privacy and security, Microphone."
    if "microsoft" in platform.release().lower():
        return "Unmute it in Windows, and allow desktop apps in its Settings, Privacy and security, Microphone."
    return "Unmute it, or choose another input, in the system's sound settings."


class DefaultsWatch:
    """`now` is empty until the first look, and stays so where the system cannot be asked."""

    def __init__(self, behind_server: bool) -> None:
        self.now: Defaults = {}
        self._closed = threading.Event()
        self._events: subprocess.Popen[str] | None = None
        if behind_server or sys.platform == "darwin":
            threading.Thread(target=self._watch, args=[behind_server], daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        if self._events:
            self._events.kill()

    def _watch(self, behind_server: bool) -> None:
        wait_s = FIRST_LOOK_S
        while not self._closed.wait(wait_s):
            wait_s = LOOK_EVERY_S
            if behind_server:
                self._follow_server()
            else:
                self.now = self.now | _core_audio()

    def _follow_server(self) -> None:
        """Until this is closed or the server goes. Asking again and again would cost more."""
        with suppress(OSError), _pactl("subscribe") as events:
            self._events = events
            if self._closed.is_set():
                events.kill()
            for event in chain(["on server"], events.stdout or ()):
                if "on server" in event:
                    self.now = self.now | _sound_server()


def _pactl(command: str) -> subprocess.Popen[str]:
    pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(["pactl", command], env=os.environ | {"LC_ALL": "C"}, errors="replace", **pipes)


def _sound_server() -> Defaults:
    with _pactl("info") as asking:
        info = asking.communicate()[0]
    roles: dict[str, Role] = {"Source": "microphone", "Sink": "speaker"}
    found = re.findall(r"^Default (Source|Sink): (.+)", info, re.MULTILINE)
    return {roles[kind]: os.environ.get(f"PULSE_{kind.upper()}") or name for kind, name in found}


def _core_audio() -> Defaults:
    """PortAudio ties a stream to one device there, whatever becomes the default."""
    get = ctypes.CDLL("/System/Library/Frameworks/CoreAudio.framework/CoreAudio").AudioObjectGetPropertyData
    selectors: dict[Role, bytes] = {"microphone": b"dIn ", "speaker": b"dOut"}
    system_object, found = 1, {}
    for role, selector in selectors.items():
        address = (ctypes.c_uint32 * 3)(int.from_bytes(selector), int.from_bytes(b"glob"), 0)
        device, size = ctypes.c_uint32(), ctypes.c_uint32(4)
        if not get(system_object, address, 0, None, ctypes.byref(size), ctypes.byref(device)):
            found[role] = str(device.value)
    return found
