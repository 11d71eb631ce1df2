"""Starting the service, so detached that no agent host takes it for a part of the command."""

import os
import subprocess
import sys
from pathlib import Path

import talk
from talk.paths import runtime_path, settings_file
from talk.settings import SPECS


def launch() -> bool:
    """Returns once it listens, or has found that another is about to. False if it cannot run here."""
    detach: list[str] = []
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    else:  # not by a fork of its own, after which macOS's frameworks, Core Audio among them, must not be used
        detach, flags = ["/bin/sh", "-c", '"$@" &', "sh"], 0
    secrets = {name for spec in SPECS.values() if spec.secret for name in spec.env}  # each command brings its own
    environment = {name: value for name, value in os.environ.items() if name not in secrets}
    if environment.get("TALK_RUNTIME_DIR"):  # which may be relative to this working folder
        environment["TALK_RUNTIME_DIR"] = str(runtime_path())
    if environment.get("TALK_CONFIG"):  # the settings for commands from other machines
        environment["TALK_CONFIG"] = str(settings_file().absolute())
    try:
        process = subprocess.Popen(
            [*detach, sys.executable, "-m", "talk.service"],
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
    process.poll()
    return started
