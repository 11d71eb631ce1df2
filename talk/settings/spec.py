"""How a setting is declared, and the kinds of value that it can have."""

import os
import re
from dataclasses import field
from typing import Any, NamedTuple

import click

from talk.paths import user_path


class Spec(NamedTuple):
    type: click.ParamType[Any]
    help: str
    env: tuple[str, ...]
    flag: str | None
    secret: bool


def setting[T](
    default: T, kind: click.ParamType[Any], env: str, flag: str | None, help: str, secret: bool = False
) -> T:
    return field(default=default, metadata={"spec": Spec(kind, help, tuple(env.split()), flag, secret)})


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


BITRATE = _Bitrate()
PATH, NAME_OR_PATH = _Place("path"), _Place("name")
MILLISECONDS, SECONDS = click.IntRange(0, 60_000), click.FloatRange(0)
