"""One provider as an engine sees it: where it is, its key, how long to wait, what to retry and what to tell."""

import asyncio
import ssl
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from functools import cache
from urllib.parse import urlencode
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from talk.errors import TalkError
from talk.log import trace
from talk.net.faults import Empty, Fault, Garbled
from talk.net.keys import checked_key, without_key
from talk.net.urls import checked_url, is_loopback, without_login
from talk.settings.engines import NetworkSettings

SCHEMES = ("http", "https", "ws", "wss")
CONNECT_S = 4
CLOUD_S, OWN_SERVER_S = 10, 45  # a server of one's own may load its model on the first request
BACKOFF_S = (0.15, 0.6)
LONGEST_BACKOFF_S = 3


class Unreachable(Exception):
    """No connection came about."""


class Provider:
    def __init__(
        self, settings: NetworkSettings, name: str, url: str, url_name: str, key: str = "", key_name: str = ""
    ) -> None:
        """`url_name` and `key_name` are the variables that errors tell the user to correct."""
        self._url_name = url_name
        self._key_name = key_name
        self.url = checked_url(url, url_name, SCHEMES)
        self.key = checked_key(key, key_name)
        self.voice = ""
        host = without_login(self.url)
        self.place, self._is_own = f"{name} at {host}", not key_name
        is_near = self._is_own or is_loopback(self.url)
        self.timeout_s = settings.engine_timeout_s or (OWN_SERVER_S if is_near else CLOUD_S)
        is_secure = self.url.scheme in ("https", "wss")
        is_direct = is_loopback(self.url) or proxy_bypass_environment(host, {"no": settings.no_proxy})
        proxy = "" if is_direct or not is_secure else settings.proxy
        self.proxy = (proxy if "://" in proxy else f"http://{proxy}") if proxy else None
        self.tls = _tls(settings.certificates) if is_secure else None

    def address(self, path: str | None = None, query: object = (), socket: bool = False) -> str:
        """The provider's URL, with that path in place of its own and more of a query."""
        scheme = ("ws" if socket else "http") + "s" * bool(self.tls)
        joined = "&".join(filter(None, [self.url.query, urlencode(query, doseq=True)]))  # type: ignore[arg-type]
        return self.url._replace(scheme=scheme, path=self.url.path if path is None else path, query=joined).geturl()

    async def persisted[T](self, attempt: Callable[[], AsyncGenerator[T]], extra_s: float = 0.0) -> AsyncGenerator[T]:
        """What the attempt yields. It is made again after a passing failure, unless it has yielded something."""
        began, has_yielded = time.monotonic(), False
        for backoff_s in (*BACKOFF_S, None):
            try:
                async with aclosing(attempt()) as items:
                    while (item := await self._next(items, extra_s)) is not None:
                        has_yielded = True
                        yield item
                if not has_yielded:
                    raise Empty
                return
            except Exception as error:
                is_late = time.monotonic() - began >= self.timeout_s
                if backoff_s is None or has_yielded or is_late or not _may_pass(error):
                    raise self.explained(error) from None
                trace("%s: trying again after %s", self.place, type(error).__name__)
                await asyncio.sleep(max(backoff_s, getattr(error, "wait_s", 0)))

    async def result[T](self, attempt: Callable[[], Awaitable[T]], extra_s: float = 0.0) -> T:
        async def alone() -> AsyncGenerator[T]:
            yield await attempt()

        (only,) = [each async for each in self.persisted(alone, extra_s)]
        return only

    async def _next[T](self, items: AsyncGenerator[T], extra_s: float) -> T | None:
        async with asyncio.timeout(self.timeout_s + extra_s):
            return await anext(items, None)

    def explained(self, error: Exception) -> TalkError:
        place, detail = self.place, self._quoted(str(error))
        look = "Look at the server's log." if self._is_own else "Try again in a moment."
        match error:
            case TalkError():
                return error
            case Fault():
                return self._refusal(error, look)
            case Unreachable():
                first = "Start the server" if self._is_own else "Check the network and any proxy"
                return TalkError(f"cannot reach {place}{detail}", f"{first}, or correct {self._url_name}.")
            case TimeoutError():
                return TalkError(f"{place} did not answer in time", "Try again, or raise TALK_ENGINE_TIMEOUT_S.")
            case Empty():
                return TalkError(f"{place} sent an empty reply{detail}", look)
            case Garbled() | ValueError() | LookupError() | TypeError() | AttributeError():
                detail = detail if isinstance(error, Garbled) else ""
                return TalkError(f"{place} sent a reply that makes no sense{detail}", f"Check {self._url_name}.")
        return TalkError(f"the stream from {place} broke off", look)

    def _refusal(self, fault: Fault, look: str) -> TalkError:
        place, detail = self.place, self._quoted(f"{fault.status} {fault.said}")
        match fault.kind:
            case "key" if self._key_name:  # its own words may quote the key
                cause = "refused the key" if self.key else "wants a key"
                return TalkError(f"{place} {cause} ({fault.status})", f"Set {self._key_name} to a valid one.")
            case "quota":
                remedy = "Add credit, wait until it is renewed, or choose another engine."
                return TalkError(f"the quota for {place} is spent{detail}", remedy)
            case "voice" if self.voice:
                return TalkError(f"{place} does not know the voice `{self.voice}`{detail}", "See `talk voices`.")
            case "model":
                return TalkError(f"{place} refused the model{detail}", "Name one that it has; see `talk status`.")
            case "busy" if fault.status == 429:
                wait = f"{fault.wait_s:.0f} s" if fault.wait_s >= 1 else "a moment"
                return TalkError(f"{place} has had too many requests{detail}", f"Try again in {wait}.")
            case "busy":
                return TalkError(f"{place} failed{detail}", look)
        return TalkError(f"{place} refused the request{detail}", f"Check {self._url_name} and the engine's settings.")

    def _quoted(self, said: str) -> str:
        said = without_key(without_key(said[:2000], self.key), self.url.password or "").strip()
        return f" ({said:.200})" if said else ""


def _may_pass(error: Exception) -> bool:
    if isinstance(error, Fault):
        return error.kind == "busy" and error.wait_s <= LONGEST_BACKOFF_S
    return not isinstance(error, TalkError | Garbled | ValueError | LookupError | TypeError | AttributeError)


@cache
def _tls(certificates: str) -> ssl.SSLContext:
    import truststore

    try:
        if certificates:
            return ssl.create_default_context(cafile=certificates)
    except OSError as error:
        raise TalkError(f"cannot read {certificates}: {error.strerror}", "Correct or unset SSL_CERT_FILE.") from None
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
