"""Carries JSON between a command and the service: lines on a Unix socket, or on Windows a named pipe's messages."""

import json
import os
import select
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path
from typing import Protocol

from talk.fs import write_atomic
from talk.paths import runtime_path
from talk.service.protocol import Json

LARGEST = 16_000_000  # bytes in a message
READ_BYTES = 65536
SOCKET_ADDRESS_BYTES = 100  # a path of this length may not fit
BACKLOG = 128
# Files in the runtime folder.
OWN_SOCKET = "service.sock"
GUEST_SOCKET = "guest.sock"  # for clients on other machines, to which SSH forwards it
PID_FILE = "service.pid"

_CHDIR_LOCK = threading.Lock()  # all threads share the working folder, and `talk mcp` connects from several


class Link(Protocol):
    """The part of `multiprocessing.connection.Connection` that is needed."""

    def send_bytes(self, buf: bytes) -> None: ...

    def recv_bytes(self, maxlength: int) -> bytes: ...

    def poll(self, timeout: float) -> bool: ...

    def close(self) -> None: ...


class SocketLink:
    """A `Link` over a Unix socket, with one message on each line.

    Importing `multiprocessing.connection` instead would add a sixth to the time that `speak` takes to sound.
    """

    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected
        self._unread = bytearray()

    def send_bytes(self, buf: bytes) -> None:
        self._socket.sendall(buf + b"\n")

    def recv_bytes(self, maxlength: int) -> bytes:
        self.poll(None)
        line, _, self._unread = self._unread.partition(b"\n")
        return bytes(line)

    def poll(self, timeout: float | None) -> bool:
        """Waits for a whole message, as a pipe does, so that half of one cannot keep anyone waiting."""
        deadline = None if timeout is None else time.monotonic() + timeout
        searched = 0
        while self._unread.find(b"\n", searched) < 0:
            if deadline is not None and not self._is_readable_by(deadline):
                return False
            searched = len(self._unread)
            if searched > LARGEST:
                raise EOFError
            received = self._socket.recv(READ_BYTES)
            if not received:
                raise EOFError
            self._unread += received
        return True

    def _is_readable_by(self, deadline: float) -> bool:
        left_s = max(deadline - time.monotonic(), 0)
        readable, _, _ = select.select([self._socket], [], [], left_s)
        return bool(readable)

    def close(self) -> None:
        with suppress(OSError):  # which frees a thread that is stuck in sending
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()


class Channel:
    """Sends and receives JSON objects over a link, and does not raise when the other side has gone."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def send(self, message: Json) -> None:
        """Sends the message, or fails silently. That the other side has gone is found out by receiving."""
        with suppress(OSError):
            self._link.send_bytes(json.dumps(message).encode())

    def is_ready(self, timeout: float) -> bool:
        """Whether a message has come, or the other side has gone."""
        try:
            return self._link.poll(timeout)
        except OSError, EOFError, ValueError:
            return True

    def receive(self, timeout: float | None = None) -> Json | None:
        """Returns the next message, or None if the other side has gone, is silent for too long, or is not talk."""
        try:
            if timeout is not None and not self._link.poll(timeout):
                return None
            message = json.loads(self._link.recv_bytes(LARGEST))
        except OSError, EOFError, ValueError, OverflowError, RecursionError:
            return None
        return message if isinstance(message, dict) else None

    def close(self) -> None:
        self._link.close()


def connect(forwarded: str = "", folder: Path | None = None) -> Channel:
    """Connects to the `forwarded` socket, or else to the service in that runtime folder, by default the usual one."""
    folder = folder or runtime_path()
    if sys.platform == "win32":
        from multiprocessing.connection import Client

        pipe_name = (folder / OWN_SOCKET).read_text()
        return Channel(Client(pipe_name))
    path = Path(forwarded) if forwarded else folder / OWN_SOCKET
    connection = socket.socket(socket.AF_UNIX)
    try:
        if not forwarded and path.parent.stat().st_uid != os.getuid():
            raise FileNotFoundError  # another user's service counts as none
        if len(bytes(path)) < SOCKET_ADDRESS_BYTES:
            connection.connect(str(path))
        else:  # too long for a socket's address
            with _CHDIR_LOCK, chdir(path.parent):
                connection.connect(path.name)
    except OSError:
        connection.close()
        raise
    return Channel(SocketLink(connection))


def listen(name: str) -> Callable[[], Channel]:
    """Binds that name in the working folder at once, and returns a function that waits for the next connection."""
    Path(name).unlink(missing_ok=True)
    if sys.platform == "win32":
        from multiprocessing.connection import Listener

        # Only the pipe's owner may write to it, and only they can read its name, so nobody else can take that first.
        listener = Listener(rf"\\.\pipe\talk-{os.urandom(16).hex()}")
        write_atomic(Path(name), listener.address.encode())
        return lambda: Channel(listener.accept())
    server = socket.socket(socket.AF_UNIX)
    server.bind(name)
    Path(name).chmod(0o600)
    server.listen(BACKLOG)

    def accept() -> Channel:
        connection, _address = server.accept()
        return Channel(SocketLink(connection))

    return accept
