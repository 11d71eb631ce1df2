"""HTTP to one provider, on connections that are kept warm. No redirect is followed, so a key goes nowhere else."""

import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

import httpx2

from talk.errors import TalkError
from talk.net.faults import Fault, Garbled
from talk.net.keep_alive import WARM_S, KeepAlive
from talk.net.provider import CONNECT_S, Provider, Unreachable

TOUCH_EVERY_S = 25


class HttpClient:
    """Makes requests to one provider.

    `probe` is a path that costs nothing to get. Not every server has it, unless `has_probe` says so. Without
    `headers`, the provider's key is sent as a bearer token. Calling `warm` opens a connection and keeps it open.
    """

    def __init__(
        self, provider: Provider, probe: str, headers: Mapping[str, str] | None = None, has_probe: bool = False
    ) -> None:
        self.provider = provider
        self._probe = probe
        self._has_probe = has_probe
        if not headers:
            headers = {"Authorization": f"Bearer {provider.key}"} if provider.key else {}
        try:
            self._client = httpx2.AsyncClient(
                headers=headers,
                verify=provider.tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # plain HTTP needs no certificates
                proxy=provider.proxy,
                trust_env=False,  # the service's environment is that of whoever happened to start it
                timeout=httpx2.Timeout(None, connect=CONNECT_S),
                limits=httpx2.Limits(keepalive_expiry=WARM_S),
            )
        except ValueError, ImportError, httpx2.InvalidURL:
            raise TalkError("talk cannot use the proxy that is set", "Set HTTPS_PROXY to an http:// proxy.") from None
        self.warm = KeepAlive(self.touch, TOUCH_EVERY_S).extend

    @asynccontextmanager
    async def request(
        self, path: str | None = None, query: object = (), method: str = "POST", **content: Any
    ) -> AsyncIterator[httpx2.Response]:
        """Sends a request, and gives the response with its body still to be read. A refusal raises a `Fault`."""
        try:
            async with self._client.stream(method, self.provider.address(path, query), **content) as response:
                if not response.is_success:
                    await response.aread()
                    raise Fault(response.status_code, response.text, response.headers.get("retry-after", ""))
                yield response
        except httpx2.SSEError:
            raise Garbled("no event stream") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise Unreachable(str(error)) from None

    async def json(self, path: str | None = None, **content: Any) -> Any:
        """Makes a request, and returns the JSON of its reply. An empty reply gives an empty dictionary."""
        async with self.request(path, **content) as response:
            await response.aread()
            return response.json() if response.content.strip() else {}

    async def touch(self) -> bool:
        """Gets the probe, and returns True if the server answers, even if only to say that it has no such path."""
        try:
            async with self.request(self._probe, method="GET") as response:
                await response.aread()
        except Fault as fault:
            is_real_failure = fault.kind in ("key", "quota", "busy") and fault.status != HTTPStatus.NOT_IMPLEMENTED
            if self._has_probe or is_real_failure:
                raise
        return True
