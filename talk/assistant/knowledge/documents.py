"""Finds the files that `--knowledge` means."""

from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from talk.fs import read_text
from talk.ignore_rules import IgnoreRules, is_hidden_or_generated, list_folder
from talk.notices import notice

MOST_FILE_BYTES = 2_000_000

MARKDOWN_SUFFIXES = frozenset({".md", ".markdown", ".mdx"})
PROSE_SUFFIXES = MARKDOWN_SUFFIXES | {".txt", ".text", ".rst", ".adoc", ".org", ".tex"}
_SOURCE = (
    "bash bat c cc cfg clj cmake conf cpp cs css csv cxx dart el erl ex exs fish go gradle graphql h hpp hs htm html "
    "ini java jl js json jsx kt lua m mjs ml nix php pl proto ps1 py pyi r rb rs scala scss sh sql svelte swift tf "
    "toml ts tsv tsx vue xml yaml yml zig zsh"
)
DOCUMENT_SUFFIXES = PROSE_SUFFIXES | {f".{suffix}" for suffix in _SOURCE.split()}
DOCUMENT_NAMES = frozenset({"readme", "license", "notes", "todo", "changelog", "makefile", "dockerfile"})
MINIFIED_OR_LOCK_FILES = GitIgnoreSpec.from_lines(["*.min.*", "*-lock.*"])  # these are written by programs


def documents(root: Path) -> Iterator[Path]:
    """Yields the text files under a folder, but for those that Git would ignore.

    A file that is named outright counts, whatever it is called and whoever ignores it.
    """
    if not root.is_dir():
        yield root
        return
    rules = _inherited_rules(root)
    if rules.ignores(root, is_folder=True):  # it was named outright, so the rules from above do not hold in it
        rules = IgnoreRules()
    yield from _walk(root, rules)


def _inherited_rules(root: Path) -> IgnoreRules:
    """Reads the rules that reach a folder from above: its repository's own, and those of its parents in that."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    rules = _with_ignore_file(IgnoreRules(), top, ".git/info/exclude")
    for folder in reversed(root.parents):
        if folder.is_relative_to(top):
            rules = _with_ignore_file(rules, folder)
    return rules


def _with_ignore_file(rules: IgnoreRules, folder: Path, name: str = ".gitignore") -> IgnoreRules:
    """Adds the rules of the folder's ignore file, if it has one."""
    path = folder / name
    if not path.is_file():
        return rules
    return rules.extended(folder, read_text(path, MOST_FILE_BYTES).split("\n"))


def _walk(folder: Path, inherited: IgnoreRules) -> Iterator[Path]:
    """Yields the documents under a folder, depth first and never through a link."""
    rules = _with_ignore_file(inherited, folder)
    try:
        entries = list_folder(folder)
    except OSError as error:
        notice(f"cannot read {folder}: {error.strerror}. It is left out.")
        return
    for path, is_folder, is_link in entries:
        leads_to_folder = path.is_dir() if is_link else is_folder
        if _is_never_indexed(path.name) or rules.ignores(path, leads_to_folder):
            continue
        if is_link:  # it may lead to a secret, outside the folder or hidden in it
            if leads_to_folder or _has_document_name(path):
                notice(f"{path} is a link, so it is left out. To use it, give it a --knowledge of its own.")
        elif is_folder:
            yield from _walk(path, rules)
        elif _has_document_name(path) and path.is_file():
            yield path


def _is_never_indexed(name: str) -> bool:
    return is_hidden_or_generated(name) or MINIFIED_OR_LOCK_FILES.match_file(name)


def _has_document_name(path: Path) -> bool:
    return path.suffix.lower() in DOCUMENT_SUFFIXES or path.name.lower() in DOCUMENT_NAMES
