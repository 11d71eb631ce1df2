"""WebSockets to one provider. Each serves one utterance, and the next is opened before it is needed."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidHandshake, InvalidProxy, InvalidStatus
from websockets.protocol import State

from talk.net.faults import Fault
from talk.net.keep_alive import KeepAlive
from talk.net.provider import CONNECT_S, Provider, Unreachable

Frame = str | bytes

TOUCH_EVERY_S = 4
LOST = 1006


class _Direct(connect):
    def process_redirect(self, exc: Exception) -> Exception | str:
        return exc  # following it would take the key along


async def opened(provider: Provider, url: str, headers: Mapping[str, str] | None = None) -> ClientConnection:
    try:
        return await _Direct(
            url,
            additional_headers=headers,
            proxy=provider.proxy,
            ssl=provider.tls,
            compression=None,
            open_timeout=CONNECT_S,
            max_size=2**25,
        )
    except InvalidStatus as error:
        reply = error.response
        said = bytes(reply.body).decode(errors="replace") or reply.headers.get("dg-error", "")
        raise Fault(reply.status_code, said, reply.headers.get("retry-after", "")) from None
    except InvalidProxy, ImportError:  # SOCKS needs a library
        raise Unreachable("talk cannot use the proxy that is set") from None
    except (OSError, InvalidHandshake) as error:
        raise Unreachable(str(error)) from None


async def send(socket: ClientConnection, *frames: Frame) -> None:
    with suppress(ConnectionClosed):  # the reason is among what has been received
        for frame in frames:
            await socket.send(frame)


async def received(socket: ClientConnection) -> AsyncGenerator[Frame]:
    """Until it closes in good order."""
    try:
        async for frame in socket:
            yield frame
    except ConnectionClosed as closed:
        if closed.rcvd and closed.rcvd.code != LOST:
            raise Fault(closed.rcvd.code, closed.rcvd.reason) from None
        raise


class WebSocketPool:
    def __init__(self, provider: Provider, url: str, headers: Mapping[str, str], hello: Frame, idle: Frame) -> None:
        """Each socket is sent `hello` at once, and `idle` now and then while it waits to be used."""
        self._provider, self._url, self._headers, self._hello, self._idle = provider, url, headers, hello, idle
        self._spare: asyncio.Task[ClientConnection] | None = None
        self.warm = KeepAlive(self._touch, TOUCH_EVERY_S, self._let_go).extend

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[ClientConnection]:
        opening = self._ready()
        self._spare = None
        socket = await opening
        self._ready()
        self.warm()
        try:
            yield socket
        finally:
            socket.transport.abort()  # neither provider has a frame that cancels, and a closing handshake takes time

    def _ready(self) -> asyncio.Task[ClientConnection]:
        spare = self._spare
        if not spare or (spare.done() and not _is_open(spare)):
            self._spare = spare = asyncio.create_task(self._open())
        return spare

    async def _open(self) -> ClientConnection:
        socket = await opened(self._provider, self._url, self._headers)
        await send(socket, self._hello)
        return socket

    async def _touch(self) -> None:
        spare = self._spare or self._ready()
        if spare.done() and not _is_open(spare):
            raise Unreachable  # perhaps for a wrong key, so do not knock again every few seconds
        if spare.done():
            await send(spare.result(), self._idle)

    def _let_go(self) -> None:
        spare, self._spare = self._spare, None
        if spare and not spare.cancel() and _is_open(spare):
            spare.result().transport.abort()


def _is_open(opening: asyncio.Task[ClientConnection]) -> bool:
    return not (opening.cancelled() or opening.exception()) and opening.result().state is State.OPEN
