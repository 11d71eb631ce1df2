"""Starts the service, so detached that no agent host takes it for a part of the command."""

import os
import subprocess
import sys
from pathlib import Path

import talk
from talk.paths import runtime_path, settings_file
from talk.settings import SPECS


def launch() -> bool:
    """Starts the service, and waits until it listens or finds that another is about to. False if it cannot run here."""
    command = [sys.executable, "-m", "talk.service"]
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        flags = 0
        # A shell detaches it. After a fork of its own, macOS's frameworks, Core Audio among them, must not be used.
        command = ["/bin/sh", "-c", '"$@" &', "sh", *command]
    environment = _service_environment()
    try:
        process = subprocess.Popen(
            command,
            cwd=Path(talk.__file__).parent.parent,  # so that it is this very talk, and none of the caller's files
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=flags,
        )
    except OSError:
        return False
    assert process.stdout
    with process.stdout as report:
        started = bool(report.read(1))
    process.poll()  # reaps the shell
    return started


def _service_environment() -> dict[str, str]:
    """Returns this process's variables without the secrets, and with talk's own paths made absolute."""
    secrets = {name for spec in SPECS.values() if spec.secret for name in spec.env}  # each command brings its own
    environment = {name: value for name, value in os.environ.items() if name not in secrets}
    if environment.get("TALK_RUNTIME_DIR"):  # which may be relative to this working folder
        environment["TALK_RUNTIME_DIR"] = str(runtime_path())
    if environment.get("TALK_CONFIG"):  # the settings for commands from other machines
        environment["TALK_CONFIG"] = str(settings_file().absolute())
    return environment
