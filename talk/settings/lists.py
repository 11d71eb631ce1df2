"""Parses the settings that hold several items. However they were typed, they come out as a tuple."""

import re
from typing import Any

import click

from talk.paths import user_path

COMMA = re.compile(r"[,;，；、]")


VoiceTable = tuple[tuple[str, str], ...]  # an agent or a language, and its voice


class Items(click.ParamType[tuple[Any, ...]]):
    """A list of names, which hold no comma. Bars, commas, semicolons and line breaks all separate them."""

    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[Any, ...]:
        if isinstance(value, tuple):  # click has converted a flag already
            return value
        one_line = value.strip().replace("\n", "|")
        items = [item.strip() for item in self.split(one_line)]
        return tuple(self.parse(item) for item in items if item)

    def parse(self, item: str) -> Any:
        """Turns one item's text into its value."""
        return item

    def split(self, text: str) -> list[str]:
        return COMMA.sub("|", text).split("|")


class _Engines(Items):
    """A list of engines' names, in any case. Spaces separate them too."""

    def split(self, text: str) -> list[str]:
        return super().split("|".join(text.lower().split()))


class _Voices(Items):
    """A list of `name=voice`. A voice may be a path, so a comma separates only where another name follows."""

    def split(self, text: str) -> list[str]:
        return re.split(rf"\||{COMMA.pattern}(?=[\w .-]+=|\s*$)", text)

    def parse(self, item: str) -> tuple[str, str]:
        name, equals, voice = item.partition("=")
        if not equals:
            self.fail(f"`{item[:100]}` names no voice; write it as NAME=en_US-john-medium.")
        return name.strip(), voice.strip()


class _ControlPhrases(Items):
    """A list of `control=phrase`. A phrase with no name before it is one more for the same control."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[Any, ...]:
        if isinstance(value, tuple):
            return value
        from talk.text.control_words import CONTROLS, plain

        pairs = []
        name = ""
        for item in super().convert(value, param, ctx):
            named, equals, phrase = item.rpartition("=")
            name = named.strip().lower() if equals else name
            if name not in CONTROLS or not plain(phrase):
                self.fail(f"write `{item[:100]}` as CONTROL=PHRASE, with one of: {', '.join(CONTROLS)}.")
            pairs.append((name, phrase.strip()))
        return tuple(pairs)


class _Phrases(Items):
    """A list of phrases. One may hold a comma, so commas separate only where nothing else does."""

    def split(self, text: str) -> list[str]:
        if "|" not in text:
            return super().split(text)
        # Speech is compared without its punctuation. Left in, a comma would split a lone phrase on the next reading.
        return [" ".join(COMMA.sub(" ", phrase).split()) for phrase in text.split("|")]


class _Paths(Items):
    """A list of paths. One may hold a comma, so commas separate only where each part exists and the whole does not."""

    def split(self, text: str) -> list[str]:
        parts = [part.strip() for part in super().split(text) if part.strip()]
        each_exists = bool(parts) and all(user_path(part).exists() for part in parts)
        if "|" not in text and each_exists and not user_path(text).exists():
            return parts
        return text.split("|")


def as_text(items: tuple[Any, ...]) -> str:
    """Writes a list as an environment variable would give it."""
    return "|".join(item if isinstance(item, str) else "=".join(item) for item in items)


NAMES = Items()
ENGINES = _Engines()
VOICES = _Voices()
PHRASES = _Phrases()
CONTROL_PHRASES = _ControlPhrases()
PATHS = _Paths()
