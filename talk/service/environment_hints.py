"""Tells someone what to do whose command runs where the speaker and microphone are not."""

import errno
import os
import socket
import sys
from pathlib import Path

from talk.errors import NoDevice
from talk.settings.agents import ServiceSettings

BUS_REMEDY = "set TALK_MIC=off and TALK_BUS_DIR to a shared folder, and run `talk loop --bus` on it outside"
IN_SANDBOX = "a sandbox keeps this command from the speaker and microphone"
SANDBOX_REMEDY = (
    "Have the user run `talk install --allow` in a terminal and restart the agent; then run talk as a plain command, "
    f"with no pipe, redirect or variable. Or {BUS_REMEDY}."
)
SSH_REMEDY = (
    "On the machine with the microphone run `TALK_SERVICE_IDLE_S=0 talk service start`, which prints the `ssh -R` "
    "command that forwards its socket; here, set TALK_SOCKET to the forwarded path."
)
WSL_REMEDY = (
    "On WSL run `sudo apt install libportaudio2 libasound2-plugins`, put `pcm.!default { type pulse }` in ~/.asoundrc, "
    "and check that PULSE_SERVER is unix:/mnt/wslg/PulseServer."
)


def in_sandbox() -> bool:
    """Whether Unix sockets are forbidden here, as they are in the sandboxes of Codex and Claude Code."""
    if sys.platform == "win32":
        return False
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.connect(os.devnull)
    except OSError as error:
        return error.errno == errno.EPERM
    return False


def _over_ssh() -> bool:
    return bool(os.environ.get("SSH_CONNECTION") or os.environ.get("SSH_TTY"))


def refuse_if_user_is_elsewhere(settings: ServiceSettings) -> None:
    """Raises in a sandbox, and in an SSH session that has not been told whose audio devices to use."""
    if in_sandbox():
        raise NoDevice(IN_SANDBOX, SANDBOX_REMEDY)
    has_chosen_devices = settings.socket or settings.local_audio or os.environ.get("PULSE_SERVER")
    # Nobody would expect the microphone of a machine that they are not at to open.
    if _over_ssh() and not has_chosen_devices:
        remedy = f"{SSH_REMEDY} To use this machine's own devices, set TALK_LOCAL_AUDIO=1."
        raise NoDevice("this is an SSH session, and the user is at another machine", remedy)


def for_no_audio() -> str | None:
    """Returns the remedy for having no audio device over SSH, on WSL or in a container. Elsewhere it is None."""
    if _over_ssh():
        return SSH_REMEDY
    if os.environ.get("WSL_DISTRO_NAME") or os.environ.get("WSL_INTEROP"):
        return WSL_REMEDY
    if Path("/.dockerenv").exists() or Path("/run/.containerenv").exists():
        return f"Connect one; or, in a container, {BUS_REMEDY}. `talk loop --sim` and `talk speak -o` need none."
    return None
