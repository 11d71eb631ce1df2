"""Checks a value that `talk config set` was given, and puts it in the form in which it is stored."""

from typing import Any

import click

from talk.cli.settings_document import Value
from talk.errors import TalkError
from talk.hosts.hooks.approval import check_phrase
from talk.notices import printable
from talk.settings import SPECS, Settings
from talk.settings.lists import NAMES, Items, as_text
from talk.settings.load import UNSET_IN_YAML
from talk.settings.spec import NAME_OR_PATH, PATH
from talk.stt.registry import chosen_recognizers
from talk.text import languages
from talk.tts.factory import voice_models
from talk.tts.registry import VOICE_ENGINES, chosen_voices

LONGEST_VALUE = 20_000  # characters


def stored_form(name: str, text: str, earlier_items: tuple[Any, ...] = ()) -> Value:
    """Returns what to write for the setting. A list keeps the `earlier_items`."""
    if text.lower() in UNSET_IN_YAML:
        raise TalkError(f"`{name}` was given no value", f"To get its default, run `talk config unset {name}`.")
    if len(text) > LONGEST_VALUE or printable(text) != text or not _is_unicode(text):
        raise TalkError(f"the value for `{name}` is not a short line of plain text", "Take out what is not.")
    kind = SPECS[name].type
    try:
        converted = kind.convert(text, None, None)
    except click.BadParameter as error:
        raise TalkError(f"{name}: {error.message}", "Nothing was changed; give another value.") from None
    if isinstance(kind, Items):
        return [as_text((item,)) for item in dict.fromkeys((*earlier_items, *converted))]
    # A relative path would mean another file in each folder where talk runs.
    is_path = kind in (PATH, NAME_OR_PATH) and not text.startswith(("~", "$", "%"))
    return str(converted) if is_path else text


def without_items(name: str, text: str, items: tuple[Any, ...]) -> list[str]:
    """Returns what to write for a list, less the items in the text. A word goes with any `=sound` that it has."""
    written = [as_text((item,)) for item in items]
    for unwanted in stored_form(name, text):
        kept = [each for each in written if unwanted not in (each, each.partition("=")[0])]
        if kept == written:
            raise TalkError(f"`{name}` does not have `{unwanted}`", f"`talk config get {name}` shows what it has.")
        written = kept
    return written


def _is_unicode(text: str) -> bool:
    """Bytes that are not UTF-8 reach the arguments as lone surrogates."""
    return text.encode(errors="replace").decode() == text


def refuse_unless_built_in(name: str, value: Value) -> None:
    """Raises for a voice or a language that talk does not list. Agents may set both unasked."""
    if name == "voice" and value not in _built_in_voices():
        kind = "a voice that `talk voices` lists"
    elif name == "lang" and not all(map(_is_known_language, NAMES.convert(value, None, None))):
        kind = "a language that talk has a name for"
    else:
        return
    remedy = f"Choose one that is. For one of their own, the user can run `talk config --custom set {name} VALUE`."
    raise TalkError(f"`{value!s:.200}` is not {kind}", remedy)


def _built_in_voices() -> list[str]:
    return [voice.name for entry in VOICE_ENGINES.values() for voice in entry.engine().voices]


def _is_known_language(language: str) -> bool:
    is_plain = language.replace("-", "").replace("_", "").isalpha()
    return is_plain and languages.language_code(language) in ("auto", *languages.NAMES.values())


def conflict(settings: Settings) -> TalkError | None:
    """Returns why `listen`, `speak` or a hook could not run with these settings together, if they could not."""
    try:
        check_phrase(settings.approval_phrase)
        chosen_recognizers(settings)
        for choice in chosen_voices(settings):
            voice_models(choice)
    except TalkError as error:
        return error
    return None
