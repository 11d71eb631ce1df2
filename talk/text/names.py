"""The words inside a programmer's name."""

import re

_JOINT = re.compile(r"[\W_]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def name_parts(name: str) -> list[str]:
    """`parse`, `HTTP` and `Header` for "parseHTTPHeader" or "parse_HTTP-Header"."""
    return [part for part in _JOINT.split(name) if part]
