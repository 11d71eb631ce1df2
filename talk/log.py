"""talk's logging: a trace of every stage for `TALK_DEBUG=1`, and the service's own log."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOGGER = logging.getLogger("talk")
SERVICE_LOG = logging.getLogger("talk.service")  # it goes to a file, and so is never given anyone's words

trace = LOGGER.debug


class _Forwarder(logging.Handler):
    def __init__(self, send: Callable[[str], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(record.getMessage())


@contextmanager
def tracing_to(send: Callable[[str], None]) -> Iterator[None]:
    """The service has no stderr, so it passes its trace on to a command that asks for it."""
    forwarder = _Forwarder(send)
    LOGGER.addHandler(forwarder)
    LOGGER.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        LOGGER.removeHandler(forwarder)
        if not LOGGER.handlers:
            LOGGER.setLevel(logging.NOTSET)
