"""Speech directions in any provider's syntax: `[sigh]`, `<short pause>`, `<soft>...</soft>`, `[warmly, slowly]`."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

LONGEST = 120  # characters between the brackets
# fmt: off
SOUNDS = {form: name for name in (
    "pause", "laugh", "chuckle", "giggle", "cry", "tsk", "breath", "inhale", "exhale", "sigh", "gasp", "cough", "yawn",
    "groan", "snort", "gulp", "sob", "scoff", "sniff", "long pause", "hum tune", "tongue click", "lip smack",
    "clears throat",
) for form in (name, f"{name}s")} | {
    "short pause": "pause", "medium pause": "pause", "beat": "pause", "laughter": "laugh", "laughing": "laugh",
    "sighing": "sigh", "cries": "cry", "crying": "cry", "breathes": "breath", "deep breath": "breath", "uhm": "tsk",
}
STYLES = {name: name for name in (
    "soft", "whisper", "loud", "build intensity", "decrease intensity", "higher pitch", "lower pitch", "slow", "fast",
    "sing song", "singing", "laugh speak", "emphasis",
)} | {
    "whispers": "whisper", "whispering": "whisper", "softly": "soft", "quietly": "soft", "slowly": "slow",
    "quickly": "fast", "loudly": "loud", "shouts": "loud", "shouting": "loud", "sings": "singing",
}
# fmt: on
_MANNERS = (
    r"\b(?!(?:only|early|daily|nightly|weekly|monthly|yearly|family|assembly|supply|apply|reply|italy|july)\b)"
    r"(?:\w{3,}ly|pause|laugh\w*|sigh\w*|whisper\w*|tone|voice|accent|slow|fast|soft|loud|calm|warm|gentle|happy|sad"
    r"|angry|excited|cheerful|serious|curious|sarcastic|nervous|tired|bored|amazed|surprised|confident|playful|smiling"
    r"|thoughtful|enthusiastic|concerned|relieved|apologetic|panicked|trembling|deadpan|upbeat)\b"
)
_LABELS = r"error|warn(ing)?|info|debug|note|todo|main|master|talk|ok|done|optional|(fix|fail|pass|skipp|deprecat)ed"
# Not an index as in `items[last]`, a link's text, a type's parameter, or something quoted as code.
_TAG = (
    rf"(?<!`)(?:(?:(?<![\w)\\])|(?<=[^\x00-\u2e7f]))\[(?P<square>[A-Za-z][A-Za-z ,;:.'’-]{{1,{LONGEST}}})\](?!\()"
    r"|<(?P<closes>/?)(?P<angle>[A-Za-z][A-Za-z _-]{1,24}?) ?/?>)"
)


class SpeechTag(NamedTuple):
    """A sound before the word `at`, or a style from there up to the word `until`."""

    name: str
    at: int
    until: int | None = None


class SpeechTagParser:
    """Reads the pieces of one reply in order, since a style may run on from one into the next."""

    def __init__(self, said: Callable[[str], str] = lambda text: " ".join(text.split())) -> None:
        """`said` makes the words to which the directions' places refer."""
        self._said = said
        self._styles: list[tuple[str, bool]] = []  # each with whether it waits for a closing tag
        self._sounds: list[str] = []  # that have had no words to go with

    def read(self, piece: str) -> tuple[str, tuple[SpeechTag, ...]]:
        tags = list(_tags(piece))
        text = self._said(_without(piece, tags))
        count, at = len(text.split()), 0
        found = [SpeechTag(name, 0) for name in self._sounds]
        for n, (match, name) in enumerate(tags):
            here = min(len(self._said(_without(piece[: match.start()], tags[:n])).split()), count)
            found += [SpeechTag(style, at, here) for style, _ in self._styles if here > at]
            at = max(at, here)
            if match["closes"]:
                self._styles = [each for each in self._styles if each[0] != STYLES.get(name, name)]
            elif name in SOUNDS:
                found.append(SpeechTag(SOUNDS[name], at))
            else:
                is_wrap = bool(match["angle"]) and STYLES.get(name) == name
                others = [each for each in self._styles if (each[1] or is_wrap) and each[0] != STYLES.get(name, name)]
                self._styles = [*others, (STYLES.get(name, name), is_wrap)]
        found += [SpeechTag(style, at, count) for style, _ in self._styles if count > at]
        if at < count and re.search(r"[.!?…。！？]\W*$", text):
            self._styles = [each for each in self._styles if each[1]]
        self._sounds = [] if text else [each.name for each in found][-3:]
        return text, tuple(found) if text else ()


def without_tags(text: str) -> str:
    return _without(text, list(_tags(text)))


def runs(text: str, tags: Sequence[SpeechTag]) -> Iterator[tuple[list[str], list[str], str]]:
    """The text in stretches: the sounds before each, its styles and its words. The last may have sounds alone."""
    words = text.split()
    edges = sorted({0, len(words), *(edge for each in tags for edge in (each.at, each.until or 0))})
    for start, end in zip(edges, [*edges[1:], len(words)], strict=True):
        sounds = [each.name for each in tags if each.until is None and each.at == start]
        styles = [each.name for each in tags if each.at <= start < (each.until or 0)]
        yield sounds, styles, " ".join(words[start:end])


def manner(tags: Sequence[SpeechTag]) -> str:
    """The styles as one instruction, for an engine that takes one for each request."""
    return ", ".join(dict.fromkeys(each.name for each in tags if each.until is not None))


def is_inside(text: str) -> bool:
    """Whether the text ends within what may be a direction, and so must not be cut there."""
    return "[" in text and bool(re.search(rf"(?<![A-Za-z\d])\[[A-Za-z][A-Za-z ,;:.'’-]{{0,{LONGEST}}}$", text))


def _tags(text: str) -> Iterator[tuple[re.Match[str], str]]:
    for match in re.finditer(_TAG, text) if "[" in text or "<" in text else ():
        written = match["square"] or match["angle"]
        name = re.sub(r"[\s_-]+", " ", written.lower()).strip(" .")
        if name in SOUNDS or name in STYLES or (match["square"] and _is_manner(name, match)):
            yield match, name


def _is_manner(name: str, match: re.Match[str]) -> bool:
    """Gemini takes any English in square brackets. `[WARN]` and "see [the docs]" are to be said."""
    written, before, after = match["square"], match.string[: match.start()], match.string[match.end() :].lstrip()
    if not written[1:].islower() or re.search(r"\w[.:]\w", name) or after.startswith(":"):
        return False
    opens_sentence = re.search(r"(^|[.!?]\s|[。！？\]>])\s*$", before) and re.match(r"[¿¡]|[^\W\d_a-z]", after)
    return bool(re.search(_MANNERS, name) or (opens_sentence and written.islower() and not re.fullmatch(_LABELS, name)))


def _without(text: str, tags: Sequence[tuple[re.Match[str], str]]) -> str:
    for match, _ in reversed(tags):
        before, after = text[: match.start()], text[match.end() :]
        is_between = before[-1:].strip() and after[:1].isalnum() and after[0] < "\u2e80"
        text = before.rstrip() + after if after[:1] in tuple(",.;:!?") else before + " " * bool(is_between) + after
    return text
