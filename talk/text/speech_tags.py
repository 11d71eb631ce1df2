"""Reads speech tags in any provider's syntax: `[sigh]`, `<short pause>`, `<soft>...</soft>`, `[warmly, slowly]`."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from talk.text.manners import names_a_manner

LONGEST_CHARACTERS = 120  # between the brackets
MOST_CARRIED_SOUNDS = 3  # from chunks that have no words to the next that has

# fmt: off
_SOUND_NAMES = (
    "pause", "laugh", "chuckle", "giggle", "cry", "tsk", "breath", "inhale", "exhale", "sigh", "gasp", "cough", "yawn",
    "groan", "snort", "gulp", "sob", "scoff", "sniff", "long pause", "hum tune", "tongue click", "lip smack",
    "clears throat",
)
_SOUND_SYNONYMS = {
    "short pause": "pause", "medium pause": "pause", "beat": "pause", "laughter": "laugh", "laughing": "laugh",
    "sighing": "sigh", "cries": "cry", "crying": "cry", "breathes": "breath", "deep breath": "breath", "uhm": "tsk",
}
_STYLE_NAMES = (
    "soft", "whisper", "loud", "build intensity", "decrease intensity", "higher pitch", "lower pitch", "slow", "fast",
    "sing song", "singing", "laugh speak", "emphasis",
)
_STYLE_SYNONYMS = {
    "whispers": "whisper", "whispering": "whisper", "softly": "soft", "quietly": "soft", "slowly": "slow",
    "quickly": "fast", "loudly": "loud", "shouts": "loud", "shouting": "loud", "sings": "singing",
}
# fmt: on
# These two give the name for each way of writing a tag.
SOUNDS = {form: name for name in _SOUND_NAMES for form in (name, f"{name}s")} | _SOUND_SYNONYMS
STYLES = {name: name for name in _STYLE_NAMES} | _STYLE_SYNONYMS

# Not an index as in `items[last]`, a link's text, a type's parameter, something quoted as code, or
# "the [slow] marker".
_TAG = (
    r"(?<!`)(?:(?:(?<![\w)\\])|(?<=[^\x00-\u2e7f]))"
    rf"\[(?P<square>[A-Za-z][A-Za-z ,;:.'’-]{{1,{LONGEST_CHARACTERS}}})\](?!\()"
    r"|<(?P<closes>/?)(?P<angle>[A-Za-z][A-Za-z _-]{1,24}?) ?/?>)"
    r"(?! (?:tags?|markers?|labels?)\b)"
)
_UNCLOSED_TAG = rf"(?<![A-Za-z\d])\[[A-Za-z][A-Za-z ,;:.'’-]{{0,{LONGEST_CHARACTERS}}}$"
_FIRST_CJK = "\u2e80"
_PUNCTUATION = tuple(",.;:!?")


class SpeechTag(NamedTuple):
    """A sound before the word `at`, or a style from there up to the word `until`."""

    name: str
    at: int
    until: int | None = None


class _WrittenTag(NamedTuple):
    """A tag as it stands in the text, with its name in lower case and single spaces."""

    match: re.Match[str]
    name: str


class _OpenStyle(NamedTuple):
    """A style that is in force. Unless it awaits a closing tag, it lasts to the end of the sentence."""

    name: str
    awaits_closing_tag: bool


def _single_spaced(text: str) -> str:
    return " ".join(text.split())


class SpeechTagParser:
    """Reads the chunks of one reply in order, since a style may run on from one into the next."""

    def __init__(self, said: Callable[[str], str] = _single_spaced) -> None:
        """`said` turns text into the words that are spoken, by which the tags' places are counted."""
        self._said = said
        self._styles: list[_OpenStyle] = []
        self._carried_sounds: list[str] = []  # those that have had no words to go with

    def read(self, chunk: str) -> tuple[str, tuple[SpeechTag, ...]]:
        """Returns the words that are said for the chunk, and the speech tags that apply to them."""
        written = list(_find_tags(chunk))
        text = self._said(_remove_tags(chunk, written))
        word_count = len(text.split())
        tags = [SpeechTag(name, 0) for name in self._carried_sounds]
        at = 0
        for n, tag in enumerate(written):
            said_before = self._said(_remove_tags(chunk[: tag.match.start()], written[:n]))
            place = min(len(said_before.split()), word_count)
            if place > at:
                tags += self._styles_over(at, place)
                at = place
            if tag.match["closes"]:
                self._close_style(tag)
            elif tag.name in SOUNDS:
                tags.append(SpeechTag(SOUNDS[tag.name], at))
            else:
                self._open_style(tag)
        if at < word_count:
            tags += self._styles_over(at, word_count)
            if re.search(r"[.!?…。！？]\W*$", text):
                self._drop_sentence_styles()
        if not text:
            self._carried_sounds = [tag.name for tag in tags[-MOST_CARRIED_SOUNDS:]]
            return "", ()
        self._carried_sounds = []
        return text, tuple(tags)

    def _styles_over(self, at: int, until: int) -> list[SpeechTag]:
        return [SpeechTag(style.name, at, until) for style in self._styles]

    def _open_style(self, tag: _WrittenTag) -> None:
        """Puts a style in force. One like `<soft>` adds to the others; one like `[softly]` replaces its own kind."""
        awaits_closing_tag = bool(tag.match["angle"]) and tag.name in _STYLE_NAMES
        if not awaits_closing_tag:
            self._drop_sentence_styles()
        self._close_style(tag)  # so that it is not in force twice
        self._styles.append(_OpenStyle(STYLES.get(tag.name, tag.name), awaits_closing_tag))

    def _close_style(self, tag: _WrittenTag) -> None:
        name = STYLES.get(tag.name, tag.name)
        self._styles = [style for style in self._styles if style.name != name]

    def _drop_sentence_styles(self) -> None:
        self._styles = [style for style in self._styles if style.awaits_closing_tag]


def without_tags(text: str) -> str:
    return _remove_tags(text, list(_find_tags(text)))


def runs(text: str, tags: Sequence[SpeechTag]) -> Iterator[tuple[list[str], list[str], str]]:
    """Cuts the text wherever a tag begins or ends, and yields for each run the sounds before it, its styles and words.

    The last run may have sounds alone.
    """
    words = text.split()
    edges = {0, len(words)}
    for tag in tags:
        edges.update((tag.at, tag.until or 0))
    for start, end in pairwise([*sorted(edges), len(words)]):
        sounds = [tag.name for tag in tags if tag.until is None and tag.at == start]
        styles = [tag.name for tag in tags if tag.until is not None and tag.at <= start < tag.until]
        yield sounds, styles, " ".join(words[start:end])


def style_instruction(tags: Sequence[SpeechTag]) -> str:
    """Returns the styles as one instruction, for an engine that takes one for each request."""
    return ", ".join(dict.fromkeys(tag.name for tag in tags if tag.until is not None))


def ends_inside_tag(text: str) -> bool:
    """Returns whether the text ends within what may be a speech tag, and so must not be cut there."""
    return "[" in text and bool(re.search(_UNCLOSED_TAG, text))


def _find_tags(text: str) -> Iterator[_WrittenTag]:
    if "[" not in text and "<" not in text:
        return
    for match in re.finditer(_TAG, text):
        written = match["square"] or match["angle"]
        name = re.sub(r"[\s_-]+", " ", written.lower()).strip(" .")
        if name in SOUNDS or name in STYLES or (match["square"] and _is_manner(name, match)):
            yield _WrittenTag(match, name)


def _is_manner(name: str, match: re.Match[str]) -> bool:
    """Returns whether words in square brackets say how to speak, and are neither code nor a label before a colon."""
    looks_like_code = not match["square"][1:].islower() or re.search(r"\w[.:]\w", name)
    is_label = match.string[match.end() :].lstrip().startswith(":")
    return not (looks_like_code or is_label) and names_a_manner(name)


def _remove_tags(text: str, tags: Sequence[_WrittenTag]) -> str:
    for tag in reversed(tags):
        text = _joined(text[: tag.match.start()], text[tag.match.end() :])
    return text


def _joined(before: str, after: str) -> str:
    """Joins the text on the two sides of a tag, with no space before punctuation and no two words run together."""
    if after.startswith(_PUNCTUATION):
        return before.rstrip() + after
    word_follows = after[:1].isalnum() and after[0] < _FIRST_CJK
    if word_follows and before[-1:].strip():
        return f"{before} {after}"
    return before + after
