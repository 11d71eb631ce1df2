"""The service's first moments: it makes sure that it is the only one, and binds before importing much."""

import faulthandler
import logging
import os
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from filelock import FileLock, Timeout

from talk.paths import runtime_folder
from talk.process import tune
from talk.service import transport

LOG, LOG_BYTES = "service.log", 200_000


def report_started() -> None:
    os.write(1, b".")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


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
        Path(transport.PID).write_text(str(os.getpid()))
    doors = {name: transport.listen(name) for name in (transport.OWN, transport.GUEST)}
    build = transport.build()
    log = logging.getLogger("talk.service")
    handler = RotatingFileHandler(LOG, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    if sys.platform != "win32":  # where a log that is open twice cannot be rotated
        faulthandler.enable(os.open(LOG, os.O_WRONLY | os.O_APPEND))
    report_started()
    try:
        from talk.service.server import Server

        Server(build, only_one.release).run(doors)
    except Exception:
        log.exception("failed")
    os._exit(0)


main()
