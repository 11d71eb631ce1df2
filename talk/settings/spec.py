"""How a setting is declared, and the kinds of value that it can have."""

import os
import re
from typing import Any, NamedTuple, cast

import click

from talk.paths import user_path


class Spec(NamedTuple):
    """One setting's declaration. Its flag, variables, help and row in the reference all derive from this."""

    default: object
    type: click.ParamType[Any]
    help: str
    env: tuple[str, ...]
    flag: str | None
    secret: bool


def setting[T](
    default: T, kind: click.ParamType[Any], env: str, flag: str | None, help: str, secret: bool = False
) -> T:
    """Declares a setting in a `Record`. `env` holds the names of its variables, with spaces between them."""
    return cast(T, Spec(default, kind, help, tuple(env.split()), flag, secret))


def secret_key(env: str, help: str) -> str:
    """Declares a provider's key, which is never shown."""
    return setting("", click.STRING, env, None, help, secret=True)


def url(default: str, env: str, help: str) -> str:
    """Declares a server's address. It is never shown either, since it may hold a password."""
    return setting(default, click.STRING, env, None, help, secret=True)


def text(default: str, env: str, help: str) -> str:
    """Declares a plain text that has no flag."""
    return setting(default, click.STRING, env, None, help)


class _Place(click.ParamType[str]):
    """Made absolute, so that it means the same to the service as in the folder where it was given."""

    def __init__(self, name: str) -> None:
        self.name = name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if re.search(r"[\x00-\x1f]", value):  # as "C:\new" has in YAML
            self.fail(f"{value!r} holds a control character; in a file, put a path in single quotes.")
        path = user_path(os.path.expandvars(value) if value.startswith(("$", "%")) else value)
        # A folder that happens to be called `base` is not the model of that name.
        is_there = os.path.lexists(path) and value not in ("tiny", "base", "small", "medium", "large")
        is_path = self is PATH or is_there or value.startswith((".", "~", "$", "%")) or value.endswith(".onnx")
        return str(path.absolute()) if value and is_path else str(value)


class _Bitrate(click.ParamType[int]):
    name = "bitrate"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        given = re.fullmatch(r"(\d+(?:\.\d+)?) ?(k(?:bps|b/s|bit/s)?)?", str(value).lower())
        bits = float(given[1]) * (1000 if given[2] else 1) if given else 0
        if not 6000 <= bits <= 256_000:
            self.fail(f"{value} is not a bitrate from 6k to 256k.")
        return round(bits)


COLOURS = {
    "black": 30, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36, "white": 37,
    "gray": 90, "grey": 90,
}  # fmt: skip


class _Colour(click.ParamType[str]):
    name = "colour"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value.lower() not in COLOURS and not re.fullmatch(r"[0-9]{1,3}(;[0-9]{1,3}){0,15}", value):
            self.fail(f"{value!r} is neither one of {', '.join(COLOURS)} nor SGR parameters such as 38;5;208.")
        return str(value.lower())


BITRATE = _Bitrate()
COLOUR = _Colour()
PATH = _Place("path")
NAME_OR_PATH = _Place("name")
MILLISECONDS = click.IntRange(0, 60_000)
SECONDS = click.FloatRange(0)
