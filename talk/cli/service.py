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
    """Start or stop the process that keeps the models loaded. Commands start it by themselves."""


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
