"""The names in a Git repository. Git itself is never run, as the repository's config can make it run any program."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from talk.stt.terms.dependencies import MANIFEST, dependencies
from talk.stt.terms.term import Term, is_term
from talk.stt.terms.untrusted import read_lines

MOST_ENTRIES, MOST_IN_A_FOLDER = 3000, 300
MOST_MANIFESTS, MOST_DEPENDENCIES, MOST_BRANCHES, MOST_RULES = 12, 600, 100, 200
MOST_TERMS = 2500
FOREIGN = frozenset({"node_modules", "__pycache__", "site-packages", "venv", "vendor", "target", "dist", "build"})
_SAYABLE = re.compile(r"(?!_|.*\d{4})[\w.+-]{3,40}")  # not dates, hashes, titles and internals


def repository_terms(root: Path, folder: Path) -> list[Term]:
    """Those nearest to `folder` come first, and are the ones kept in a large repository."""
    paths = list(_walk([folder, root], _ignored(root)))
    manifests = [path for path in paths if MANIFEST.fullmatch(path.name)][:MOST_MANIFESTS]
    names = chain(
        [root.name],
        islice(chain.from_iterable(map(dependencies, manifests)), MOST_DEPENDENCIES),
        (branch.rpartition("/")[2] for branch in islice(_branches(root), MOST_BRANCHES)),
        (name for path in paths for name in (re.split(r"[-_]v?\d+\.\d|\.", path.name)[0], path.name)),
    )
    sayable = (name for name in dict.fromkeys(names) if _SAYABLE.fullmatch(name) and is_term(name))
    return [Term(name, from_repository=True) for name in islice(sayable, MOST_TERMS)]


def _walk(starts: list[Path], ignored: Callable[[str], bool]) -> Iterator[Path]:
    """Breadth first, never through a link, and at most so far."""
    waiting, seen, left = deque(starts), set(), MOST_ENTRIES
    while waiting and left > 0:
        if (folder := waiting.popleft()) in seen:
            continue
        seen.add(folder)
        with suppress(OSError), os.scandir(folder) as listing:
            entries = sorted(islice(listing, min(left, MOST_IN_A_FOLDER)), key=lambda entry: entry.name)
            left -= len(entries)
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                if not (entry.name.startswith(".") or entry.name in FOREIGN or ignored(entry.path + "/" * is_folder)):
                    yield (path := folder / entry.name)
                    waiting += [path] * is_folder


def _ignored(root: Path) -> Callable[[str], bool]:
    patterns: list[Any] = []
    for rule in islice((line for line in read_lines(root / ".gitignore") if line[:1] not in "#"), MOST_RULES):
        if len(re.findall(r"\*+", rule)) <= 2 and len(rule) < 100:  # with more, one match can take minutes
            with suppress(ValueError, re.error):
                patterns += GitIgnoreSpec.from_lines([rule]).patterns
    spec, start = GitIgnoreSpec(patterns), len(str(root))
    return lambda path: spec.match_file(path[start:])


def _branches(root: Path) -> Iterator[str]:
    """The current one first."""
    own = _followed(root, root / ".git", "gitdir:") or root / ".git"  # a worktree or submodule has a pointer there
    shared = _followed(own, own / "commondir", "") or own
    yield from _named(read_lines(own / "HEAD"))
    yield from (path.name for path in _walk([shared / "refs/heads"], lambda _: False))
    yield from _named(read_lines(shared / "packed-refs"))


def _followed(base: Path, pointer: Path, label: str) -> Path | None:
    place = "".join(read_lines(pointer)[:1]).removeprefix(label).strip()
    is_remote = place.replace("\\", "/").startswith("//")  # Windows would log in to that host
    return base / place if place and place.isprintable() and not is_remote else None


def _named(lines: list[str]) -> Iterator[str]:
    return (name for line in lines if (name := line.partition(" refs/heads/")[2]))
