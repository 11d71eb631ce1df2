"""The addresses that users give for servers."""

import ipaddress
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

from talk.errors import TalkError

OPENAI_HOST = "api.openai.com"


def checked_url(url: str, name: str, schemes: tuple[str, ...] = ("http", "https")) -> SplitResult:
    """Returns the URL's parts, without a final slash or a fragment, and raises if it is not valid.

    The error has the setting's `name` and not its value, which may hold a password.
    """
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and " " not in url:
            return parts._replace(path=parts.path.rstrip("/"), fragment="")
    problem = "is not a valid URL" if url else "is not set"
    raise TalkError(f"{name} {problem}", "Write it like https://example.com/v1 or http://127.0.0.1:8080/v1.")


def is_loopback(url: SplitResult) -> bool:
    try:
        return ipaddress.ip_address(url.hostname or "").is_loopback
    except ValueError:
        return url.hostname == "localhost"


def without_login(url: SplitResult) -> str:
    """Returns the host and port, without any user name or password."""
    return url.netloc.rpartition("@")[2]
