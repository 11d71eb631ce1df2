"""Reads the settings. A flag beats the environment, which beats the YAML file."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from talk.errors import TalkError
from talk.paths import settings_file
from talk.settings import SPECS, Settings
from talk.settings.lists import NAMES, Items


def load_settings(flags: Mapping[str, object], faults: list[TalkError] | None = None) -> Settings:
    """Raises on a bad setting. Given a list for the `faults`, it notes each there and passes over it instead."""
    in_flags = {name: (value, str(SPECS[name].flag)) for name, value in flags.items() if value is not None}
    given: dict[str, tuple[object, str]] = {}
    for layer in (*_standing_layers(faults), in_flags):
        if "chat" in layer:  # choosing a hosted model overrides a weaker choice of a server
            given.pop("chat_url", None)
        if "lang" in layer:
            given.pop("languages", None)
        given.update(layer)
    values = {}
    for name, (value, source) in given.items():
        with _noting(faults):
            values[name] = _convert(name, value, source)
    return Settings(**values | _languages(values), **_network(), **_folders())


def standing_items(name: str) -> list[str]:
    """The items that the file and the environment give a list setting, which a command's flags cannot change."""
    layers = [layer for layer in _standing_layers() if name in layer]
    return [item for layer in layers for item in _convert(name, *layer[name])]


@contextmanager
def _noting(faults: list[TalkError] | None) -> Iterator[None]:
    try:
        yield
    except TalkError as error:
        if faults is None:
            raise
        faults.append(error)


def _standing_layers(faults: list[TalkError] | None = None) -> list[dict[str, tuple[object, str]]]:
    """Each value with where it was given, weakest first."""
    path = settings_file()
    in_file = {}
    with _noting(faults):
        in_file = _read_file(path, faults)
    return [
        {name: (value, f"{name} in {path}") for name, value in in_file.items()},
        {
            name: (value, variable)
            for name, spec in SPECS.items()
            for variable in reversed(spec.env)
            if (value := os.environ.get(variable, "").strip())
        },
    ]


def _languages(values: Mapping[str, Any]) -> dict[str, Any]:
    """`lang` is left as one language to start in. As given, it may also say which others there are."""
    listed = NAMES.convert(values.get("lang", ""), None, None) + values.get("languages", ())
    lang = next((each for each in listed if each.lower() != "auto"), Settings.lang)
    return {"lang": lang, "languages": listed}


def _network() -> dict[str, Any]:
    def first(*names: str) -> str:
        return next(filter(None, (os.environ.get(each) for name in names for each in (name.lower(), name))), "")

    certificates = first("SSL_CERT_FILE")
    return {
        "proxy": first("HTTPS_PROXY", "ALL_PROXY"),
        "no_proxy": first("NO_PROXY"),
        "certificates": certificates and str(Path(certificates).absolute()),
    }


def _convert(name: str, value: object, source: str) -> Any:
    remedy = "Correct it, or leave it out to get the default."
    try:
        converted = SPECS[name].type.convert(value, None, None)
    except click.BadParameter as error:
        raise TalkError(f"{source}: {error.message}", remedy) from None
    if isinstance(converted, float) and not math.isfinite(converted):
        raise TalkError(f"{source}: {value} is not a finite number", remedy)
    return converted


def _folders() -> dict[str, Any]:
    try:
        return {"folder": str(Path.cwd()), "settings_folder": str(settings_file().absolute().parent)}
    except FileNotFoundError:  # an agent may have removed the worktree that its shell is in
        return {}


def _read_file(path: Path, faults: list[TalkError] | None) -> dict[str, object]:
    if not path.exists() and not os.environ.get("TALK_CONFIG"):
        for misnamed in filter(os.path.exists, (f"{path.with_suffix('')}.yml", f"{path}.txt")):
            raise TalkError(f"the settings in {misnamed} would not be read", f"Rename it to {path.name}.")
        return {}
    from talk.settings.yaml_file import read_mapping

    values: dict[str, str] = {}
    for key, value in read_mapping(path).items():
        with _noting(faults):
            name, text = _read_entry(key, value, path)
            if name in values:
                raise TalkError(f"{path} gives `{name}` twice", "Keep one.")
            values[name] = text
    return {name: text for name, text in values.items() if text.lower() not in ("", "~", "null")}


def _read_entry(key: str, value: object, path: Path) -> tuple[str, str]:
    """The setting's name, and its value as a variable would give it."""
    from talk.settings.yaml_file import unknown_key

    name = re.sub(r"[-\s]+", "_", key.lower().strip())
    if name not in SPECS:
        raise unknown_key(key, SPECS, path, {env: name for name, spec in SPECS.items() for env in spec.env})
    is_list = isinstance(SPECS[name].type, Items)
    text = _joined(value) if is_list else value
    if not isinstance(text, str):
        shape = "a flat list" if is_list else "a single value"
        raise TalkError(f"{key} in {path} takes {shape}", f"Write it as `{key}: value`.")
    return name, text.strip()


def _joined(value: object) -> str | None:
    """Items may be on lines of their own or in a list, and `left: right` is `left=right`. None for anything deeper."""
    items: list[str] = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str):
            items += item.strip().splitlines()
        elif isinstance(item, dict) and all(isinstance(right, str) for right in item.values()):
            items += [f"{left}={right}" for left, right in item.items()]
        else:
            return None
    if items and isinstance(value, list):
        items.append("")  # the bar that follows shows that a comma in a lone item is no separator
    return "|".join(items)
