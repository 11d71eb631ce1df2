"""Makes the OpenAI library's client, so that what the environment holds for OpenAI reaches no other server."""

import os
from typing import Any
from urllib.parse import SplitResult, parse_qsl

import openai

from talk.net.urls import OPENAI_HOST, is_loopback

TIMEOUT = openai.Timeout(120, connect=5)  # a local server may load its model on the first request


def make_client(url: SplitResult, key: str) -> openai.OpenAI:
    """Returns a client for the server at the URL. The key may be empty."""
    key = key or "none"  # the library insists on one
    is_local = is_loopback(url)
    overrides = {} if url.hostname == OPENAI_HOST else _overrides_of_environment(key)
    return openai.OpenAI(
        base_url=url._replace(query="").geturl().removesuffix("/chat/completions"),
        default_query=dict(parse_qsl(url.query)),
        api_key=key,
        timeout=TIMEOUT,
        max_retries=0 if is_local else 1,
        http_client=openai.DefaultHttpxClient(trust_env=not is_local),  # loopback must not go through a proxy
        **overrides,
    )


def _overrides_of_environment(key: str) -> dict[str, Any]:
    """Returns arguments that take the place of the variables which the library would send to any server."""
    needed = {"authorization": f"Bearer {key}", "accept": "application/json", "content-type": "application/json"}
    # No argument turns OPENAI_CUSTOM_HEADERS off, so each header that it names is overridden or omitted.
    names = ["OpenAI-Organization", "OpenAI-Project", *_custom_header_names()]
    headers = {name: needed.get(name.lower(), openai.omit) for name in names}
    return {"admin_api_key": "", "organization": "", "project": "", "default_headers": headers}


def _custom_header_names() -> list[str]:
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    return [line.partition(":")[0].strip() for line in lines if ":" in line]
