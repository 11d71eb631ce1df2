"""`talk service` starts and stops the background process that keeps the models loaded."""

import sys

import click

from talk import memory_limit
from talk.cli import output
from talk.cli.options import usable_settings, with_settings
from talk.errors import TalkError
from talk.notices import notice
from talk.paths import runtime_path
from talk.settings import Settings


@click.group()
def service() -> None:
    """Start or stop the process that keeps the models loaded. Commands start it by themselves.

    Each command brings its own settings, keys, proxy and folder. After an upgrade, the next command replaces the
    service between two turns, and sessions go on. Of two installations, only the newer replaces the other. After a
    crash, the next command starts it again, and turns that no agent had collected are still there. Its log, which `talk
    status` names, holds none of your words.

    A command works by itself, with a slower start and no --stay, if the service cannot run, hangs, or is serving others
    with another sound server. So does a command with --push-to-talk or a probe, and one with a large file or text or a
    seed for -o, which then runs at a lower priority. `talk loop` always runs by itself.

    The socket is in a runtime folder that other users cannot open: /run/user/UID/talk where that user's folder exists,
    or else ~/.local/state/talk/run. Only TALK_RUNTIME_DIR moves it, since agent hosts drop or change the XDG variables.
    If the folder is deleted, the service closes the microphone and exits. On Windows the socket is a named pipe, and a
    host's interrupt may end the service unless you have started it in a terminal.
    """


@service.command()
@output.json_option
@with_settings()
def start(settings: Settings, as_json: bool) -> None:
    """Start it and load the models, so that the first command is as quick as the rest."""
    import shlex

    from talk.service import client
    from talk.service.reach import service_status
    from talk.service.transport import GUEST_SOCKET

    if settings.socket:
        raise TalkError("TALK_SOCKET names the service of another machine", "Start it there.")
    is_loaded = client.load_models(settings)
    state = service_status() if is_loaded else None
    if not state:
        memory_limit.require(memory_limit.FOR_THE_SERVICE)
        raise TalkError(f"the service cannot run in {runtime_path()}", "Set TALK_RUNTIME_DIR to a folder of your own.")
    remote_socket = runtime_path() / GUEST_SOCKET
    if as_json:
        output.print_json(outcome="ok", text="", pid=state.pid, guest_socket=str(remote_socket))
        return
    print(f"The service is running as process {state.pid}.")
    if sys.platform != "win32" and not settings.service_idle_s:  # as in the instructions for SSH
        print("For an agent over SSH, connect as below, and there set TALK_SOCKET=/home/YOU/.talk.sock:")
        forwarding = shlex.quote(f"/home/YOU/.talk.sock:{remote_socket}")
        print(f"  ssh -R {forwarding} HOST")


@service.command()
@output.json_option
def stop(as_json: bool) -> None:
    """Stop it, and with it any command that it is serving."""
    from talk.service.reach import stop_service

    was_running = stop_service()
    usable_settings()  # only to mention what is wrong with them
    if as_json:
        output.print_json(outcome="ok", text="", was_running=was_running)
    elif not was_running:
        notice("the service was not running.")
