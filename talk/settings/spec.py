"""Defines how a setting is declared, and the kinds of single value that it can have."""

import math
import os
import re
from pathlib import Path
from typing import Any, NamedTuple, cast

import click

from talk.paths import user_path

WHISPER_SIZES = ("tiny", "base", "small", "medium", "large", "turbo")
LOWEST_BITRATE = 6000
HIGHEST_BITRATE = 256_000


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


class _Path(click.ParamType[str]):
    """A path. It is made absolute, so that it means the same to the service as in the folder where it was given."""

    name = "path"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if re.search(r"[\x00-\x1f]", value):  # as "C:\new" has in YAML
            self.fail(f"{value!r} holds a control character; in a file, put a path in single quotes.")
        starts_with_variable = value.startswith(("$", "%"))
        path = user_path(os.path.expandvars(value) if starts_with_variable else value)
        if value and self._is_path(value, path):
            return str(path.absolute())
        return str(value)

    def _is_path(self, text: str, path: Path) -> bool:
        return True


class _NameOrPath(_Path):
    """A name, such as a voice's, which is left as it is. It is taken for a path if it looks like one or exists."""

    name = "name"

    def _is_path(self, text: str, path: Path) -> bool:
        if text.startswith((".", "~", "$", "%")) or text.endswith(".onnx"):
            return True
        # A folder that happens to be called `base` is not the model of that name.
        return os.path.lexists(path) and text not in WHISPER_SIZES


class _Duration(click.FloatRange):
    """A length of time. Click's own range lets `nan` and `inf` through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number", param, ctx)
        return number


class _Bitrate(click.ParamType[int]):
    """Bits a second, written as `32000`, `32k` or `32 kbps`."""

    name = "bitrate"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        given = re.fullmatch(r"(\d+(?:\.\d+)?) ?(k(?:bps|b/s|bit/s)?)?", str(value).lower())
        if given:
            number, kilo_suffix = given.groups()
            bits = float(number)
            if kilo_suffix:
                bits *= 1000
            if LOWEST_BITRATE <= bits <= HIGHEST_BITRATE:
                return round(bits)
        raise click.BadParameter(f"{value} is not a bitrate from 6k to 256k.")


COLOURS = {
    "black": 30, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36, "white": 37,
    "gray": 90, "grey": 90,
}  # fmt: skip


class _Colour(click.ParamType[str]):
    """A terminal's colour, given by its name or as SGR parameters."""

    name = "colour"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value.lower() not in COLOURS and not re.fullmatch(r"[0-9]{1,3}(;[0-9]{1,3}){0,15}", value):
            self.fail(f"{value!r} is neither one of {', '.join(COLOURS)} nor SGR parameters such as 38;5;208.")
        return str(value.lower())


BITRATE = _Bitrate()
COLOUR = _Colour()
PATH = _Path()
NAME_OR_PATH = _NameOrPath()
MILLISECONDS = click.IntRange(0, 60_000)
SECONDS = _Duration(0)
DAYS = _Duration(0)
