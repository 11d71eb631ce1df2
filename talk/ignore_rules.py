"""Lists a project's folders, and tells which of their files to leave out, as Git would."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

GENERATED_FOLDERS = frozenset({"node_modules", "__pycache__"})


class FolderEntry(NamedTuple):
    """One name in a folder. A link never counts as a folder, so that no walk follows it."""

    path: Path
    is_folder: bool
    is_link: bool


def list_folder(folder: Path, most_entries: int | None = None) -> list[FolderEntry]:
    """Returns the folder's entries by name. With a limit, the rest of a larger folder is not even read."""
    with os.scandir(folder) as listing:
        found = sorted(islice(listing, most_entries), key=lambda entry: entry.name)
    entries = []
    for entry in found:
        is_link = entry.is_symlink() or entry.is_junction()
        is_folder = not is_link and entry.is_dir()
        entries.append(FolderEntry(folder / entry.name, is_folder, is_link))
    return entries


def is_hidden_or_generated(name: str) -> bool:
    """Tells whether a name is left out whatever the rules say. Hidden files are where secrets are kept."""
    return name.startswith(".") or name in GENERATED_FOLDERS


class _RuleFile(NamedTuple):
    prefix: str  # the folder that the rules are relative to, with a separator at its end
    spec: GitIgnoreSpec


@dataclass(frozen=True)
class IgnoreRules:
    """The rules of the ignore files that apply in a folder, from the outermost file to the nearest.

    The caller reads those files, as it knows how far the project can be trusted.
    """

    _files: tuple[_RuleFile, ...] = ()

    def extended(self, folder: Path, lines: Iterable[str]) -> IgnoreRules:
        """Returns these rules followed by the lines of an ignore file, which apply to what is inside `folder`."""
        patterns: list[Any] = []
        for line in lines:
            with suppress(ValueError, re.error):  # Git passes over a line that is no pattern
                patterns += GitIgnoreSpec.from_lines([line]).patterns
        if not patterns:
            return self
        prefix = str(folder).removesuffix(os.sep) + os.sep
        return IgnoreRules((*self._files, _RuleFile(prefix, GitIgnoreSpec(patterns))))

    def ignores(self, path: Path, is_folder: bool) -> bool:
        """Tells whether the path is ignored. The nearest file that has a rule for it decides."""
        ending = os.sep if is_folder else ""
        text = str(path) + ending
        for prefix, spec in reversed(self._files):
            relative = text.removeprefix(prefix)  # `Path.relative_to` takes longer than the match itself
            if not relative:  # a folder's own rules do not apply to it
                continue
            is_ignored = spec.check_file(relative).include
            if is_ignored is not None:
                return is_ignored
        return False
