"""One provider as an engine sees it: where it is, its key, how long to wait, what to retry and what to tell."""

import asyncio
import ssl
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from functools import cache
from http import HTTPStatus
from urllib.parse import SplitResult, urlencode
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from talk.errors import TalkError
from talk.log import trace
from talk.net.faults import Empty, Fault, Garbled
from talk.net.keys import checked_key, without_key
from talk.net.urls import checked_url, is_loopback, without_login
from talk.settings.engines import NetworkSettings

SCHEMES = ("http", "https", "ws", "wss")
CONNECT_S = 4
CLOUD_TIMEOUT_S = 10
OWN_SERVER_TIMEOUT_S = 45  # a server of one's own may load its model on the first request
BACKOFF_S = (0.15, 0.6)  # before each further attempt
LONGEST_BACKOFF_S = 3
SCANNED_CHARACTERS = 2000  # of a provider's message, which are searched for secrets
QUOTED_CHARACTERS = 200
PARSING_ERRORS = (ValueError, LookupError, TypeError, AttributeError)  # what a reply of the wrong shape causes


class Unreachable(Exception):
    """No connection came about."""


class Provider:
    """A cloud service, or a server of the user's own, which is one that takes no key.

    `url_name` and `key_name` are the variables that errors tell the user to correct.
    """

    def __init__(
        self, settings: NetworkSettings, name: str, url: str, url_name: str, key: str = "", key_name: str = ""
    ) -> None:
        self._url_name = url_name
        self._key_name = key_name
        self._is_own_server = not key_name
        self.url = checked_url(url, url_name, SCHEMES)
        self.key = checked_key(key, key_name)
        self.voice = ""  # for errors to name
        self.place = f"{name} at {without_login(self.url)}"
        is_near = self._is_own_server or is_loopback(self.url)
        usual_timeout_s = OWN_SERVER_TIMEOUT_S if is_near else CLOUD_TIMEOUT_S
        self.timeout_s = settings.engine_timeout_s or usual_timeout_s
        is_secure = self.url.scheme in ("https", "wss")
        self.proxy = _proxy_for(self.url, settings) if is_secure else None
        self.tls = _tls_context(settings.certificates) if is_secure else None

    def address(self, path: str | None = None, query: object = (), socket: bool = False) -> str:
        """Returns the provider's URL, with that path in place of its own and with more of a query.

        With `socket`, it is the URL of a WebSocket.
        """
        scheme = "ws" if socket else "http"
        if self.tls:
            scheme += "s"
        if path is None:
            path = self.url.path
        added_query = urlencode(query, doseq=True)  # type: ignore[arg-type]
        whole_query = "&".join(part for part in (self.url.query, added_query) if part)
        return self.url._replace(scheme=scheme, path=path, query=whole_query).geturl()

    async def stream[T](self, attempt: Callable[[], AsyncGenerator[T]], extra_s: float = 0.0) -> AsyncGenerator[T]:
        """Yields what the attempt yields, and raises an error for the user if it fails.

        The attempt is made again after a transient failure, unless it has yielded something. Each item may take
        `extra_s` longer than the usual timeout.
        """
        began = time.monotonic()
        has_yielded = False
        for backoff_s in (*BACKOFF_S, None):  # None is for the last attempt
            try:
                async with aclosing(attempt()) as items:
                    while (item := await self._next_in_time(items, extra_s)) is not None:
                        has_yielded = True
                        yield item
                if not has_yielded:
                    raise Empty
                return
            except Exception as error:
                is_late = time.monotonic() - began >= self.timeout_s
                if backoff_s is None or has_yielded or is_late or not _is_transient(error):
                    raise self.explained(error) from None
                trace("%s: trying again after %s", self.place, type(error).__name__)
                requested_s = error.wait_s if isinstance(error, Fault) else 0
                await asyncio.sleep(max(backoff_s, requested_s))

    async def result[T](self, attempt: Callable[[], Awaitable[T]], extra_s: float = 0.0) -> T:
        """Returns the attempt's result, which must not be None, with the retries and the timeout of `stream`."""

        async def as_stream() -> AsyncGenerator[T]:
            yield await attempt()

        (only,) = [each async for each in self.stream(as_stream, extra_s)]
        return only

    async def _next_in_time[T](self, items: AsyncGenerator[T], extra_s: float) -> T | None:
        """Returns the next item, or None after the last. Raises `TimeoutError` if that takes too long."""
        async with asyncio.timeout(self.timeout_s + extra_s):
            return await anext(items, None)

    def explained(self, error: Exception) -> TalkError:
        """Returns an error that tells the user what went wrong with a request, and what to do."""
        place = self.place
        detail = self._quoted(str(error))
        match error:
            case TalkError():
                return error
            case Fault():
                return self._explained_fault(error)
            case Unreachable():
                first_step = "Start the server" if self._is_own_server else "Check the network and any proxy"
                return TalkError(f"cannot reach {place}{detail}", f"{first_step}, or correct {self._url_name}.")
            case TimeoutError():
                return TalkError(f"{place} did not answer in time", "Try again, or raise TALK_ENGINE_TIMEOUT_S.")
            case Empty():
                return TalkError(f"{place} sent an empty reply{detail}", self._failure_remedy)
            case Garbled():
                return TalkError(f"{place} sent a reply that makes no sense{detail}", f"Check {self._url_name}.")
        if isinstance(error, PARSING_ERRORS):
            return TalkError(f"{place} sent a reply that makes no sense", f"Check {self._url_name}.")
        return TalkError(f"the stream from {place} broke off", self._failure_remedy)

    def _explained_fault(self, fault: Fault) -> TalkError:
        place = self.place
        detail = self._quoted(f"{fault.status} {fault.message}")
        match fault.kind:
            case "key" if self._key_name:  # with no detail, as its own words may quote the key
                cause = "refused the key" if self.key else "wants a key"
                return TalkError(f"{place} {cause} ({fault.status})", f"Set {self._key_name} to a valid one.")
            case "plan":
                remedy = "Upgrade the plan, or choose another voice or engine."
                return TalkError(f"{place} offers that only on a paid plan{detail}", remedy)
            case "quota":
                remedy = "Add credit, wait until it is renewed, or choose another engine."
                return TalkError(f"the quota for {place} is spent{detail}", remedy)
            case "voice" if self.voice:
                return TalkError(f"{place} does not know the voice `{self.voice}`{detail}", "See `talk voices`.")
            case "model":
                return TalkError(f"{place} refused the model{detail}", "Name one that it has; see `talk status`.")
            case "busy" if fault.status == HTTPStatus.TOO_MANY_REQUESTS:
                wait = f"{fault.wait_s:.0f} s" if fault.wait_s >= 1 else "a moment"
                return TalkError(f"{place} has had too many requests{detail}", f"Try again in {wait}.")
            case "busy":
                return TalkError(f"{place} failed{detail}", self._failure_remedy)
        return TalkError(f"{place} refused the request{detail}", f"Check {self._url_name} and the engine's settings.")

    @property
    def _failure_remedy(self) -> str:
        """What the user can do about a failure on the provider's side."""
        return "Look at the server's log." if self._is_own_server else "Try again in a moment."

    def _quoted(self, message: str) -> str:
        """Returns the start of the message in brackets, without the key or the URL's password, to end a sentence."""
        message = message[:SCANNED_CHARACTERS]
        for secret in (self.key, self.url.password or ""):
            message = without_key(message, secret)
        message = message.strip()
        return f" ({message[:QUOTED_CHARACTERS]})" if message else ""


def _is_transient(error: Exception) -> bool:
    """Returns whether another attempt, made soon, may succeed."""
    if isinstance(error, Fault):
        return error.kind == "busy" and error.wait_s <= LONGEST_BACKOFF_S
    return not isinstance(error, (TalkError, Garbled, *PARSING_ERRORS))


def _proxy_for(url: SplitResult, settings: NetworkSettings) -> str | None:
    """Returns the URL of the proxy that leads to the server, or None if the server is reached directly."""
    is_direct = is_loopback(url) or proxy_bypass_environment(without_login(url), {"no": settings.no_proxy})
    if is_direct or not settings.proxy:
        return None
    return settings.proxy if "://" in settings.proxy else f"http://{settings.proxy}"


@cache
def _tls_context(certificates: str) -> ssl.SSLContext:
    """Returns a context that trusts the certificates in that file, or with no file those of the system."""
    import truststore

    try:
        if certificates:
            return ssl.create_default_context(cafile=certificates)
    except OSError as error:
        raise TalkError(f"cannot read {certificates}: {error.strerror}", "Correct or unset SSL_CERT_FILE.") from None
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
