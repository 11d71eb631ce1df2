"""The names in a Git repository. Git itself is never run, as the repository's config can make it run any program."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from talk.ignore_rules import IgnoreRules, is_hidden_or_generated, list_folder
from talk.stt.terms.dependencies import MANIFEST, dependencies
from talk.stt.terms.term import Term, is_term
from talk.stt.terms.untrusted import read_lines

MOST_ENTRIES = 3000
MOST_IN_A_FOLDER = 300
MOST_MANIFESTS = 12
MOST_DEPENDENCIES = 600
MOST_BRANCHES = 100
MOST_TERMS = 2500
MOST_RULES = 200
# With more wildcards than this, or in a longer rule, one match can take minutes.
MOST_RULE_WILDCARDS = 2
MOST_RULE_CHARACTERS = 99

# These hold other people's code, or what a build has made.
SKIPPED_FOLDERS = frozenset({"site-packages", "venv", "vendor", "target", "dist", "build"})
_SAYABLE = re.compile(r"(?!_|.*\d{4})[\w.+-]{3,40}")  # not dates, hashes, titles and internals
_VERSION_OR_SUFFIX = re.compile(r"[-_]v?\d+\.\d|\.")


def repository_terms(root: Path, folder: Path) -> list[Term]:
    """Returns the names of the repository, its dependencies, its branches and its files, as terms.

    Those nearest to `folder` come first, and are the ones kept in a large repository.
    """
    paths = list(_walk([folder, root], _ignore_rules(root)))
    manifests = [path for path in paths if MANIFEST.fullmatch(path.name)][:MOST_MANIFESTS]
    packages = chain.from_iterable(map(dependencies, manifests))

    names = [root.name]
    names += islice(packages, MOST_DEPENDENCIES)
    names += [branch.rpartition("/")[2] for branch in islice(_branches(root), MOST_BRANCHES)]
    for path in paths:
        stem = _VERSION_OR_SUFFIX.split(path.name)[0]
        names += [stem, path.name]

    sayable = (name for name in dict.fromkeys(names) if _SAYABLE.fullmatch(name) and is_term(name))
    return [Term(name, from_repository=True) for name in islice(sayable, MOST_TERMS)]


def _walk(starts: list[Path], rules: IgnoreRules) -> Iterator[Path]:
    """Yields the files and folders under `starts`: breadth first, never through a link, and only so many."""
    waiting = deque(starts)
    visited = set()
    entries_left = MOST_ENTRIES
    while waiting and entries_left > 0:
        folder = waiting.popleft()
        if folder in visited:
            continue
        visited.add(folder)
        try:
            entries = list_folder(folder, min(entries_left, MOST_IN_A_FOLDER))
        except OSError:
            continue
        entries_left -= len(entries)
        for path, is_folder, _ in entries:
            if is_hidden_or_generated(path.name) or path.name in SKIPPED_FOLDERS or rules.ignores(path, is_folder):
                continue
            yield path
            if is_folder:
                waiting.append(path)


def _ignore_rules(root: Path) -> IgnoreRules:
    """Reads the first rules of the top `.gitignore`, without those that could be slow to match."""
    lines = read_lines(root / ".gitignore")
    rules = [line for line in lines if line and not line.startswith("#")][:MOST_RULES]
    return IgnoreRules().extended(root, filter(_is_quick_to_match, rules))


def _is_quick_to_match(rule: str) -> bool:
    wildcards = re.findall(r"\*+", rule)
    return len(wildcards) <= MOST_RULE_WILDCARDS and len(rule) <= MOST_RULE_CHARACTERS


def _branches(root: Path) -> Iterator[str]:
    """Yields the names of the repository's branches, the current one first."""
    dot_git = root / ".git"
    git_folder = _read_pointer(dot_git, "gitdir:") or dot_git  # a worktree or submodule has a pointer there
    common_folder = _read_pointer(git_folder / "commondir") or git_folder
    yield from _branches_named_in(git_folder / "HEAD")
    for path in _walk([common_folder / "refs/heads"], IgnoreRules()):
        yield path.name
    yield from _branches_named_in(common_folder / "packed-refs")


def _read_pointer(file: Path, label: str = "") -> Path | None:
    """Returns the folder that the file's first line names after `label`, or None if it names no local one."""
    lines = read_lines(file)
    if not lines:
        return None
    target = lines[0].removeprefix(label).strip()
    is_remote = target.replace("\\", "/").startswith("//")  # Windows would log in to that host
    if not target or not target.isprintable() or is_remote:
        return None
    return file.parent / target


def _branches_named_in(file: Path) -> Iterator[str]:
    for line in read_lines(file):
        _, _, name = line.partition(" refs/heads/")
        if name:
            yield name
