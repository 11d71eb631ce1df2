"""Reads the settings. A flag beats the environment, which beats the YAML file."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click

from talk.errors import TalkError
from talk.paths import settings_file
from talk.settings import SPECS, Settings
from talk.settings.lists import NAMES, Items

UNSET_IN_YAML = ("", "~", "null")


class _Given(NamedTuple):
    """A setting's value before it is converted, and where it was given, for an error to name."""

    value: object
    source: str


Layer = dict[str, _Given]  # all that one source gives, by the setting's name


def load_settings(flags: Mapping[str, object], faults: list[TalkError] | None = None) -> Settings:
    """Merges the file, the environment and the flags that are not None.

    It raises on a bad setting. Given a list for the `faults`, it notes each there and passes over it instead.
    """
    layers = [_file_layer(faults), _environment_layer(), _flag_layer(flags)]
    return Settings(**_values(layers, faults), **_network(), **_folders())


def settings_in(mapping: Mapping[str, object], faults: list[TalkError] | None = None) -> Settings:
    """Returns what a settings file with this content would give by itself. `faults` is as above."""
    return Settings(**_values([_layer_of(mapping, faults)], faults), **_folders())


def sources() -> dict[str, str]:
    """Returns where each setting that is given comes from: `file`, or the name of a variable."""
    in_file = dict.fromkeys(_file_layer(faults=[]), "file")
    return in_file | {name: given.source for name, given in _environment_layer().items()}


def normal_key(key: str) -> str:
    """Returns the setting's name that a key stands for, if it stands for any: `barge_in` for `Barge-In`."""
    return re.sub(r"[-\s]+", "_", key.lower().strip())


def setting_name(key: str, where: Path | str) -> str:
    """Returns the name of the setting that a key means. The error for an unknown one says `where` it was."""
    name = normal_key(key)
    if name not in SPECS:
        from talk.settings.yaml_file import unknown_key

        names_by_variable = {variable: known for known, spec in SPECS.items() for variable in spec.env}
        raise unknown_key(key, SPECS, where, names_by_variable)
    return name


def _values(layers: list[Layer], faults: list[TalkError] | None) -> dict[str, Any]:
    values = {}
    for name, given in _merged(layers).items():
        with _collecting(faults):
            values[name] = _convert(name, given)
    return values | _languages(values)


def standing_items(name: str) -> list[str]:
    """Returns the items that the file and the environment give a list setting, which no flag can change."""
    items: list[str] = []
    for layer in (_file_layer(faults=None), _environment_layer()):
        if name in layer:
            items += _convert(name, layer[name])
    return items


@contextmanager
def _collecting(faults: list[TalkError] | None) -> Iterator[None]:
    """Adds a `TalkError` to the faults instead of raising it, if there is a list for them."""
    try:
        yield
    except TalkError as error:
        if faults is None:
            raise
        faults.append(error)


def _file_layer(faults: list[TalkError] | None) -> Layer:
    mapping = {}
    with _collecting(faults):
        mapping = _read_file(settings_file())
    return _layer_of(mapping, faults)


def _layer_of(mapping: Mapping[str, object], faults: list[TalkError] | None) -> Layer:
    """Takes the text of each setting from the content of the settings file."""
    path = settings_file()
    texts: dict[str, str] = {}
    for key, value in mapping.items():
        with _collecting(faults):
            name, text = _read_entry(key, value, path)
            if name in texts:
                raise TalkError(f"{path} gives `{name}` twice", "Keep one.")
            texts[name] = text
    given = {name: text for name, text in texts.items() if text.lower() not in UNSET_IN_YAML}
    return {name: _Given(text, f"{name} in {path}") for name, text in given.items()}


def _environment_layer() -> Layer:
    """Takes each setting from the first of its variables that is not blank."""
    layer = {}
    for name, spec in SPECS.items():
        for variable in spec.env:
            if value := os.environ.get(variable, "").strip():
                layer[name] = _Given(value, variable)
                break
    return layer


def _flag_layer(flags: Mapping[str, object]) -> Layer:
    return {name: _Given(value, str(SPECS[name].flag)) for name, value in flags.items() if value is not None}


def _merged(layers: list[Layer]) -> Layer:
    """Lays each layer over the weaker ones before it."""
    merged: Layer = {}
    for layer in layers:
        if "chat" in layer:  # choosing a hosted model overrides a weaker choice of a server
            merged.pop("chat_url", None)
        if "lang" in layer:
            merged.pop("languages", None)
        merged.update(layer)
    return merged


def _languages(values: Mapping[str, Any]) -> dict[str, Any]:
    """Makes `lang` the one language to start in, and `languages` all that were given in either setting."""
    listed = NAMES.convert(values.get("lang", ""), None, None) + values.get("languages", ())
    lang = next((each for each in listed if each.lower() != "auto"), Settings.lang)
    return {"lang": lang, "languages": listed}


def _network() -> dict[str, Any]:
    """Takes the proxy and the certificates from the variables that other programs use too."""
    certificates = _first_variable("SSL_CERT_FILE")
    if certificates:
        certificates = str(Path(certificates).absolute())
    return {
        "proxy": _first_variable("HTTPS_PROXY", "ALL_PROXY"),
        "no_proxy": _first_variable("NO_PROXY"),
        "certificates": certificates,
    }


def _first_variable(*names: str) -> str:
    """Returns the value of the first variable that is set, trying each name in lower case first."""
    for name in names:
        if value := os.environ.get(name.lower()) or os.environ.get(name):
            return value
    return ""


def _convert(name: str, given: _Given) -> Any:
    """Converts a value to its setting's type. An error names where the value was given."""
    value, source = given
    remedy = "Correct it, or leave it out to get the default."
    try:
        converted = SPECS[name].type.convert(value, None, None)
    except click.BadParameter as error:
        raise TalkError(f"{source}: {error.message}", remedy) from None
    if isinstance(converted, float) and not math.isfinite(converted):
        raise TalkError(f"{source}: {value} is not a finite number", remedy)
    return converted


def _folders() -> dict[str, Any]:
    """Returns the command's working folder and that of its settings file, since the service has its own."""
    try:
        return {"folder": str(Path.cwd()), "settings_folder": str(settings_file().absolute().parent)}
    except FileNotFoundError:  # an agent may have removed the worktree that its shell is in
        return {}


def _read_file(path: Path) -> dict[str, object]:
    """Returns the file's keys and values. The usual file need not exist."""
    if not path.exists() and not os.environ.get("TALK_CONFIG"):
        refuse_misnamed_file(path)
        return {}
    from talk.settings.yaml_file import read_mapping

    return read_mapping(path)


def refuse_misnamed_file(path: Path) -> None:
    """Raises if the settings have been saved under a name that is nearly right."""
    for misnamed in (f"{path.with_suffix('')}.yml", f"{path}.txt"):
        if Path(misnamed).exists():
            raise TalkError(f"the settings in {misnamed} would not be read", f"Rename it to {path.name}.")


def _read_entry(key: str, value: object, path: Path) -> tuple[str, str]:
    """Returns the name of the setting that a key means, and its value as a variable would give it."""
    name = setting_name(key, path)
    is_list = isinstance(SPECS[name].type, Items)
    text = _joined(value) if is_list else value
    if not isinstance(text, str):
        shape = "a flat list" if is_list else "a single value"
        raise TalkError(f"{key} in {path} takes {shape}", f"Write it as `{key}: value`.")
    return name, text.strip()


def _joined(value: object) -> str | None:
    """Joins a YAML value's items with bars, or returns None if it is nested too deeply.

    Items may be on lines of their own or in a list, and `left: right` becomes `left=right`.
    """
    entries = value if isinstance(value, list) else [value]
    items: list[str] = []
    for entry in entries:
        if isinstance(entry, str):
            items += entry.strip().splitlines()
        elif isinstance(entry, dict) and all(isinstance(right, str) for right in entry.values()):
            items += [f"{left}={right}" for left, right in entry.items()]
        else:
            return None
    if items and isinstance(value, list):
        items.append("")  # the bar that follows shows that a comma in a lone item is no separator
    return "|".join(items)
