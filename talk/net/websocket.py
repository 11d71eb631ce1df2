"""WebSockets to one provider. Each serves one utterance, and the next is opened before it is needed."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidHandshake, InvalidProxy, InvalidStatus
from websockets.protocol import State

from talk.net.faults import Fault
from talk.net.keep_alive import KeepAlive
from talk.net.provider import CONNECT_S, Provider, Unreachable

Message = str | bytes

TOUCH_EVERY_S = 4
CONNECTION_LOST = 1006  # the close code for a connection that ended with no closing frame
LARGEST_MESSAGE_BYTES = 2**25


class _ConnectWithoutRedirects(connect):
    def process_redirect(self, exc: Exception) -> Exception | str:
        return exc  # following it would take the key along


async def open_socket(provider: Provider, url: str, headers: Mapping[str, str] | None = None) -> ClientConnection:
    """Opens a WebSocket. Raises `Fault` if the server refuses, and `Unreachable` if there is no connection."""
    try:
        return await _ConnectWithoutRedirects(
            url,
            additional_headers=headers,
            proxy=provider.proxy,
            ssl=provider.tls,
            compression=None,
            open_timeout=CONNECT_S,
            max_size=LARGEST_MESSAGE_BYTES,
        )
    except InvalidStatus as error:
        reply = error.response
        body = bytes(reply.body).decode(errors="replace") or reply.headers.get("dg-error", "")
        raise Fault(reply.status_code, body, reply.headers.get("retry-after", "")) from None
    except InvalidProxy, ImportError:  # SOCKS needs a library
        raise Unreachable("talk cannot use the proxy that is set") from None
    except (OSError, InvalidHandshake) as error:
        raise Unreachable(str(error)) from None


async def send(socket: ClientConnection, *frames: Message) -> None:
    """Sends the frames in order, and does not raise if the socket has closed."""
    with suppress(ConnectionClosed):  # the reason is among what has been received
        for frame in frames:
            await socket.send(frame)


async def received(socket: ClientConnection) -> AsyncGenerator[Message]:
    """Yields frames until the socket closes in good order. Raises `Fault` if the server closes it with an error."""
    try:
        async for frame in socket:
            yield frame
    except ConnectionClosed as closed:
        if closed.rcvd and closed.rcvd.code != CONNECTION_LOST:
            raise Fault(closed.rcvd.code, closed.rcvd.reason) from None
        raise


class WebSocketPool:
    """Keeps one spare socket open, so that an utterance need not wait for a handshake.

    Each socket is sent `hello` at once, and `idle` now and then while it waits to be used. Calling `warm` opens the
    spare and keeps it open. A `url` that must first be looked up is given as a function.
    """

    def __init__(
        self,
        provider: Provider,
        url: str | Callable[[], Awaitable[str]],
        headers: Mapping[str, str],
        hello: Message,
        idle: Message | None = None,
    ) -> None:
        self._provider = provider
        self._url = url
        self._headers = headers
        self._hello = hello
        self._idle = idle
        self._spare: asyncio.Task[ClientConnection] | None = None
        self.warm = KeepAlive(self._touch, TOUCH_EVERY_S, self._close_spare).extend

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[ClientConnection]:
        """Gives the spare socket for one utterance, and begins to open the next. The socket is dropped afterwards."""
        opening = self._ensure_spare()
        self._spare = None
        socket = await opening
        self._ensure_spare()
        self.warm()
        try:
            yield socket
        finally:
            socket.transport.abort()  # not every provider has a frame that cancels, and a closing handshake takes time

    def _ensure_spare(self) -> asyncio.Task[ClientConnection]:
        """Returns the task that opens the spare socket. A new one is started if there is none, or if it is dead."""
        if not self._spare or _is_dead(self._spare):
            self._spare = asyncio.create_task(self._open())
        return self._spare

    async def _open(self) -> ClientConnection:
        url = self._url if isinstance(self._url, str) else await self._url()
        socket = await open_socket(self._provider, url, self._headers)
        await send(socket, self._hello)
        return socket

    async def _touch(self) -> None:
        """Keeps the spare socket from timing out, or begins to open one."""
        spare = self._spare or self._ensure_spare()
        if _is_dead(spare):
            raise Unreachable  # perhaps for a wrong key, so do not try again every few seconds
        if spare.done() and self._idle:
            await send(spare.result(), self._idle)

    def _close_spare(self) -> None:
        spare = self._spare
        self._spare = None
        if not spare:
            return
        if not spare.done():
            spare.cancel()
        elif not _is_dead(spare):
            spare.result().transport.abort()


def _is_dead(opening: asyncio.Task[ClientConnection]) -> bool:
    """Returns whether the socket failed to open, or has closed since."""
    if not opening.done():
        return False
    if opening.cancelled() or opening.exception():
        return True
    return opening.result().state is not State.OPEN
