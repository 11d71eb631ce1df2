"""What setup.sh and setup.ps1 do: install what is missing, then run talk or its checks. Standard library only.

All of its own output goes to stderr, as stdout belongs to the user's words.
"""

import ctypes.util
import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

# For each package manager: its command, PortAudio, and what the tests' virtual room needs.
MANAGERS = (
    ("apt-get install -y -qq", "libportaudio2", "pulseaudio pulseaudio-utils libasound2-plugins"),
    ("dnf install -y", "portaudio", "pulseaudio pulseaudio-utils alsa-plugins-pulseaudio"),
    ("pacman -S --needed --noconfirm", "portaudio", "pulseaudio pulseaudio-alsa"),
    ("zypper --non-interactive install", "libportaudio2", "pulseaudio pulseaudio-utils alsa-plugins-pulse"),
)


def say(message: str) -> None:
    print(f"[talk] {message}", file=sys.stderr, flush=True)


def fail(message: str) -> NoReturn:
    say(f"error: {message}")
    sys.exit(1)


def succeeds(*command: str | Path) -> bool:
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, env=environment).returncode == 0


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
        succeeds(*sudo, "apt-get", "update", "-qq")
    if not succeeds(*command):
        if testing:
            fail(f"the tests need those packages. Run this as root: {' '.join(command)}")
        say(f"there will be no microphone or speaker until you run this as root: {' '.join(command)}")
    tried.touch()


def install_talk(testing: bool) -> None:
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamps = [VENV / "installed", *([VENV / "installed-test"] if testing else [])]
    if PYTHON.exists() and all(stamp.exists() and stamp.read_text() == wanted for stamp in stamps):
        return
    say(f"installing talk into {VENV} (once)")
    if not succeeds(sys.executable, "-m", "venv", *([] if PYTHON.exists() else ["--clear"]), VENV):
        fail(
            "cannot make a private environment. On Debian or Ubuntu, install python3-venv; the folder must be writable."
        )
    target = f"{ROOT}[test]" if testing else ROOT
    quiet = [] if sys.stderr.isatty() else ["--quiet"]
    if not succeeds(PYTHON, "-m", "pip", "install", "--disable-pip-version-check", *quiet, "--editable", target):
        fail("pip could not install talk's libraries. The first run needs the network: connect, and run this again.")
    for stamp in stamps:
        stamp.write_text(wanted)


def run_checks(arguments: list[str]) -> int:
    """Three tests at a time, since many only wait on real-time sound."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for together in (
        [["ruff", "check"], ["ruff", "format", "--check"]],
        [["mypy", "--platform", each, "--cache-dir", f".mypy_cache/{each}"] for each in ("linux", "win32")],
        [["pytest", "-n", "3", "--dist", "worksteal", *arguments]],
    ):
        running = [subprocess.Popen([PYTHON, "-m", *check], cwd=ROOT) for check in together]
        if failed := [status for each in running if (status := each.wait())]:
            return failed[0]
    return 0


def run_talk(arguments: list[str]) -> int:
    command = [str(PYTHON), "-P", "-m", "talk", *arguments]  # -P: a `talk` in the working folder is not ours
    if sys.platform != "win32":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches talk too, and is its to handle
    return subprocess.run(command).returncode


def main(arguments: list[str]) -> int:
    testing = arguments[:1] == ["test"]
    install_talk(testing)
    install_system_packages(testing)
    if testing:
        return run_checks(arguments[1:])
    if arguments[:1] in ([], ["install"]):  # from a checkout, nothing else puts the command on PATH
        arguments = ["install", "--command", *arguments[1:]]
    return run_talk(arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
