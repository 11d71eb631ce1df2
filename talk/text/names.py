"""Cuts a name from a program into its words."""

import re

_WORD_BOUNDARY = re.compile(r"[\W_]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def name_parts(name: str) -> list[str]:
    """Returns the words in a name: `parse`, `HTTP` and `Header` for "parseHTTPHeader" or "parse_HTTP-Header"."""
    return [part for part in _WORD_BOUNDARY.split(name) if part]
