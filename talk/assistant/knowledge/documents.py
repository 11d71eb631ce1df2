"""Finds the files that `--knowledge` means, and cuts their text into passages."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from pathspec import GitIgnoreSpec

from talk.fs import read_text
from talk.notices import notice
from talk.text.escapes import without_escapes

MOST_FILE_BYTES = 2_000_000
LONGEST = 700  # characters in a passage, about as much as one embedding can stand for
SHORTEST = 200  # a paragraph shorter than this takes in the next

PROSE = frozenset({".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".adoc", ".org", ".tex"})
_SOURCE = (
    "bash bat c cc cfg clj cmake conf cpp cs css csv cxx dart el erl ex exs fish go gradle graphql h hpp hs htm html "
    "ini java jl js json jsx kt lua m mjs ml nix php pl proto ps1 py pyi r rb rs scala scss sh sql svelte swift tf "
    "toml ts tsv tsx vue xml yaml yml zig zsh"
)
SUFFIXES = PROSE | {f".{suffix}" for suffix in _SOURCE.split()}
NAMES = frozenset({"readme", "license", "notes", "todo", "changelog", "makefile", "dockerfile"})
# Hidden files are where secrets are kept; the others are written by programs.
NEVER = GitIgnoreSpec.from_lines([".*", "node_modules/", "__pycache__/", "*.min.*", "*-lock.*"])

_HEADING = re.compile(r"(#{1,6}) +(.*)")
Rules = list[tuple[Path, GitIgnoreSpec]]


def documents(root: Path) -> Iterator[Path]:
    """A file that is named outright counts, whatever it is called and whoever ignores it."""
    if not root.is_dir():
        yield root
        return
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    rules = _rules(top, ".git/info/exclude")
    for folder in reversed(root.parents):
        if folder.is_relative_to(top):
            rules += _rules(folder)
    yield from _walk(root, [] if _ignored(root, rules, "/") else rules)


def _walk(folder: Path, rules: Rules) -> Iterator[Path]:
    rules = rules + _rules(folder)
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        notice(f"cannot read {folder}: {error.strerror}. It is left out.")
        return
    for path in paths:
        ending = "/" if path.is_dir() else ""
        if NEVER.match_file(path.name + ending) or _ignored(path, rules, ending):
            continue
        is_document = path.suffix.lower() in SUFFIXES or path.name.lower() in NAMES
        if path.is_symlink() or path.is_junction():  # it may lead to a secret, outside the folder or hidden in it
            if ending or is_document:
                notice(f"{path} is a link, so it is left out. To use it, give it a --knowledge of its own.")
        elif ending:
            yield from _walk(path, rules)
        elif is_document and path.is_file():
            yield path


def _rules(folder: Path, name: str = ".gitignore") -> Rules:
    if not (folder / name).is_file():
        return []
    return [(folder, GitIgnoreSpec.from_lines(filter(_is_rule, read_text(folder / name, MOST_FILE_BYTES).split("\n"))))]


def _is_rule(line: str) -> bool:
    """Git passes over a line that is no pattern."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError, re.error:
        return False
    return True


def _ignored(path: Path, rules: Rules, ending: str) -> bool:
    """The nearest file that has a rule for it decides."""
    for folder, spec in reversed(rules):
        if (
            path != folder
            and (hit := spec.check_file(path.relative_to(folder).as_posix() + ending).include) is not None
        ):
            return hit
    return False


def passages(path: Path) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line. In Markdown it opens with the headings that it stands under."""
    text = unicodedata.normalize("NFC", without_escapes(read_text(path, MOST_FILE_BYTES)))
    for title, lines in _sections(text, path.suffix.lower() in (".md", ".markdown", ".mdx")):
        for number, body in _packed(lines, SHORTEST if path.suffix.lower() in PROSE else LONGEST // 2):
            if any(letter.isalnum() for letter in body):
                yield number, f"{title}\n{body}" if title else body


def _sections(text: str, markdown: bool) -> Iterator[tuple[str, list[tuple[int, str]]]]:
    titles: dict[int, str] = {}
    lines: list[tuple[int, str]] = []
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if markdown and not fenced and (heading := _HEADING.match(line)):
            yield ": ".join(titles.values()), lines
            level, lines = len(heading[1]), []
            titles = {above: title for above, title in titles.items() if above < level}
            titles[level] = " ".join(heading[2].strip(" #").split())[:80]
        else:
            lines.append((number, " ".join(line.split())))
    yield ": ".join(titles.values()), lines


def _packed(lines: list[tuple[int, str]], shortest: int) -> Iterator[tuple[int, str]]:
    first, body = 0, ""
    for filled, paragraph in groupby(lines, lambda line: bool(line[1])):
        if not filled and len(body) >= shortest:
            yield first, body
            body = ""
        for number, line in paragraph:
            for part in _parts(line):
                if len(body) + len(part) >= LONGEST and body:
                    yield first, body
                    body = ""
                first, body = (first, f"{body}\n{part}") if body else (number, part)
    if body:
        yield first, body


def _parts(line: str) -> list[str]:
    """A line that is too long is cut between sentences, or failing that between words."""
    if len(line) <= LONGEST:
        return [line] if line else []
    return [part for sentence in re.split(r"(?<=[.!?]) ", line) for part in textwrap.wrap(sentence, LONGEST)]
