"""Cuts the text of a file into passages, each short enough for one embedding."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from talk.assistant.knowledge.documents import MARKDOWN_SUFFIXES, MOST_FILE_BYTES, PROSE_SUFFIXES
from talk.fs import read_text
from talk.text.escapes import without_escapes

MOST_CHARACTERS = 700  # in a passage: about as much as one embedding can stand for
# A paragraph shorter than this takes in the next.
FEWEST_PROSE_CHARACTERS = 200
FEWEST_SOURCE_CHARACTERS = MOST_CHARACTERS // 2
MOST_HEADING_CHARACTERS = 80

_HEADING = re.compile(r"(#{1,6}) +(.*)")
_CODE_FENCES = ("```", "~~~")
_SENTENCE_GAP = re.compile(r"(?<=[.!?]) ")


class Excerpt(NamedTuple):
    """Some text of a file, with the number of the line on which it begins."""

    line: int
    text: str


def passages(path: Path) -> Iterator[Excerpt]:
    """Yields the file's passages. In Markdown, each opens with the headings that it stands under."""
    text = unicodedata.normalize("NFC", without_escapes(read_text(path, MOST_FILE_BYTES)))
    suffix = path.suffix.lower()
    fewest_characters = FEWEST_PROSE_CHARACTERS if suffix in PROSE_SUFFIXES else FEWEST_SOURCE_CHARACTERS
    for title, lines in _sections(text, is_markdown=suffix in MARKDOWN_SUFFIXES):
        for line, body in _join_lines(lines, fewest_characters):
            if any(character.isalnum() for character in body):
                yield Excerpt(line, f"{title}\n{body}" if title else body)


def _sections(text: str, is_markdown: bool) -> Iterator[tuple[str, list[Excerpt]]]:
    """Yields the title and the lines of each section. A title is the section's heading after those above it."""
    headings: dict[int, str] = {}  # by their level
    lines: list[Excerpt] = []
    in_code_block = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith(_CODE_FENCES):
            in_code_block = not in_code_block
        heading = _HEADING.match(line) if is_markdown and not in_code_block else None
        if not heading:
            lines.append(Excerpt(number, " ".join(line.split())))
            continue
        yield ": ".join(headings.values()), lines
        lines = []
        level = len(heading[1])
        headings = {above: title for above, title in headings.items() if above < level}
        headings[level] = " ".join(heading[2].strip(" #").split())[:MOST_HEADING_CHARACTERS]
    yield ": ".join(headings.values()), lines


def _join_lines(lines: list[Excerpt], fewest_characters: int) -> Iterator[Excerpt]:
    """Joins lines into passages. One ends at a blank line once it is long enough, and before it would be too long."""
    first_line = 0
    body = ""
    for has_text, paragraph in groupby(lines, lambda line: bool(line.text)):
        if not has_text:
            if len(body) >= fewest_characters:
                yield Excerpt(first_line, body)
                body = ""
            continue
        for number, text in paragraph:
            for part in _split_long_line(text):
                if body and len(body) + len(part) >= MOST_CHARACTERS:
                    yield Excerpt(first_line, body)
                    body = ""
                if body:
                    body += f"\n{part}"
                else:
                    first_line = number
                    body = part
    if body:
        yield Excerpt(first_line, body)


def _split_long_line(line: str) -> list[str]:
    """Cuts a line that is too long for a passage between sentences, or failing that between words."""
    if len(line) <= MOST_CHARACTERS:
        return [line]
    return [part for sentence in _SENTENCE_GAP.split(line) for part in textwrap.wrap(sentence, MOST_CHARACTERS)]
