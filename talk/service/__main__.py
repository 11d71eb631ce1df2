"""The service's first moments: it makes sure that it is the only one, and binds before importing much."""

import faulthandler
import logging
import os
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from filelock import FileLock, Timeout

from talk.log import SERVICE_LOG
from talk.paths import runtime_folder
from talk.process import tune
from talk.service import transport
from talk.service.build import own_build

LOG_FILE = "service.log"
LOG_BYTES = 200_000


def report_started() -> None:
    """The command that has launched this waits for one byte."""
    os.write(1, b".")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def open_log() -> None:
    handler = RotatingFileHandler(LOG_FILE, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    SERVICE_LOG.addHandler(handler)
    SERVICE_LOG.setLevel(logging.INFO)
    SERVICE_LOG.propagate = False
    if sys.platform != "win32":  # where a log that is open twice cannot be rotated
        faulthandler.enable(os.open(LOG_FILE, os.O_WRONLY | os.O_APPEND))


def main() -> None:
    tune()
    os.umask(0o077)
    os.chdir(runtime_folder())
    only_one = FileLock("service.lock", blocking=False, thread_local=False)
    try:
        only_one.acquire()
    except Timeout:
        report_started()
        return
    with suppress(OSError):  # on a full disk
        Path(transport.PID_FILE).write_text(str(os.getpid()))
    accept_own = transport.listen(transport.OWN_SOCKET)
    accept_remote = transport.listen(transport.GUEST_SOCKET)
    build = own_build()
    open_log()
    report_started()
    try:
        from talk.service.connections import Connections
        from talk.service.server import Server

        server = Server(build, only_one.release)
        connections = Connections(server)
        connections.accept_from(accept_own, is_remote=False)
        connections.accept_from(accept_remote, is_remote=True)
        server.run()
        connections.redirect_waiting()
        SERVICE_LOG.info("exited")
    except Exception:
        SERVICE_LOG.exception("failed")
    os._exit(0)


main()
