"""Starts the service, so detached that no agent host takes it for a part of the command."""

import os
import subprocess
import sys

from talk.detach import start_detached
from talk.paths import runtime_path, settings_file
from talk.settings import SPECS


def launch() -> bool:
    """Starts the service, and waits until it listens or finds that another is about to. False if it cannot run here."""
    try:
        service = start_detached([sys.executable, "-m", "talk.service"], _service_environment(), subprocess.PIPE)
    except OSError:
        return False
    assert service.stdout
    with service.stdout as report:
        started = bool(report.read(1))
    service.poll()  # reaps the shell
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
