"""Finding the running service, starting one, asking for its status and stopping it."""

import errno
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from talk import memory_limit
from talk.errors import NoDevice, TalkError
from talk.paths import former_runtime_path, runtime_path
from talk.service import environment_hints, protocol
from talk.service.transport import PID_FILE, Channel, connect
from talk.settings import Settings

ANSWER_S = 15
LAUNCHES = 4
OTHER_START_S = 2.0


def reach(forwarded: str = "", folder: Path | None = None) -> Channel | None:
    """Connects to the service in that runtime folder, by default the usual one. Returns None if none is running."""
    try:
        return connect(forwarded, folder)
    except OSError as error:
        if error.errno == errno.EPERM:  # a new service would be no better off
            raise NoDevice(environment_hints.IN_SANDBOX, environment_hints.SANDBOX_REMEDY) from None
        if forwarded:
            raise TalkError(f"cannot reach {forwarded}: {error.strerror}", environment_hints.SSH_REMEDY) from None
        return None


def reach_within(seconds: float) -> Channel | None:
    """Keeps trying to connect to a service that is being started."""
    deadline = time.monotonic() + seconds
    while not (channel := reach()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return channel


def reach_new() -> Channel | None:
    """Starts a service. None if it cannot run here."""
    from talk.service.launch import launch

    if memory_limit.allowed() < memory_limit.FOR_THE_SERVICE:
        return None
    for _ in range(LAUNCHES):
        if not launch():
            return None
        if channel := reach_within(OTHER_START_S):  # another command's may have won the race, and not be bound yet
            return channel
    return None


def service_pid(folder: Path | None = None) -> int | None:
    try:
        return int(((folder or runtime_path()) / PID_FILE).read_text())
    except OSError, ValueError:
        return None


def service_status(forwarded: str = "", folder: Path | None = None) -> protocol.ServiceStatus | None:
    channel = reach(forwarded, folder)
    if not channel:
        return None
    answer = _ask(channel, protocol.AskStatus())
    return answer if isinstance(answer, protocol.ServiceStatus) else None


def tell_settings_changed(before: Settings, after: Settings) -> None:
    """Has a running service apply a change of the settings file. It starts none."""
    with suppress(TalkError):  # from a sandbox; each agent's next command still reads the file
        if channel := reach():
            _ask(channel, protocol.ChangeSettings(before.changed_as_text()), after.changed_as_text())


def stop_service() -> bool:
    """Stops the service, and returns whether there was one."""
    were_running = [stop_service_in(folder) for folder in filter(None, [runtime_path(), former_runtime_path()])]
    return any(were_running)


def stop_service_in(folder: Path) -> bool:
    """Stops the service in that runtime folder. One that does not answer is killed, as it may have the microphone."""
    channel = reach(folder=folder)
    if not channel:
        return False
    deadline = time.monotonic() + ANSWER_S
    has_answered = _ask(channel, protocol.Quit()) is not None
    if has_answered or time.monotonic() < deadline:  # an early return with no answer means that it has exited
        return True
    pid = service_pid(folder)
    if pid is None:
        raise TalkError("the service does not answer", "End the process `python -m talk.service`.")
    with suppress(ProcessLookupError):
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    return True


def _ask(channel: Channel, action: protocol.Action, settings: protocol.Json | None = None) -> protocol.Response | None:
    channel.send(protocol.write_request(action, protocol.Envelope(settings)))
    answer = channel.receive(ANSWER_S)
    channel.close()
    return protocol.read_response(answer) if answer else None
