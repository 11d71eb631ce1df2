"""Works out from an editing tool's input which files it would change, and by how many lines."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from rapidfuzz.distance import Postfix, Prefix

_PATCH_HEADER = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")
_PATCH_FRAME = ("*** Begin Patch", "*** End Patch", "*** End of File")
_PATCH_MOVE = "*** Move to: "
_PATCH_VERBS = {"Update": "edit", "Delete": "delete"}


class FileChange(NamedTuple):
    verb: str  # create, overwrite, edit or delete
    path: Path  # with any link followed
    removed: int = 0
    added: int = 0
    at_every_match: bool = False
    moved_to: Path | None = None


def file_changes(tool: str, given: Mapping[str, Any], folder: Path) -> list[FileChange]:
    """Returns none if the tool does not edit, or its input is not fully understood. Paths start from `folder`."""
    try:
        match tool:
            case "Write":
                return [_new_file(_resolved(folder, given["file_path"]), _line_count(given["content"]))]
            case "Edit":
                return [_replacements(_resolved(folder, given["file_path"]), [given])]
            case "MultiEdit":
                return [_replacements(_resolved(folder, given["file_path"]), given["edits"])]
            case "apply_patch":
                return _patch_changes(given["command"], folder)
    except KeyError, TypeError, AttributeError, ValueError:
        pass
    return []


def _resolved(folder: Path, path: str) -> Path:
    if path.startswith("~"):
        raise ValueError("the hosts differ on whether that is the home folder")
    return Path(os.path.realpath(folder / path))


def _line_count(text: str) -> int:
    return len(text.splitlines())


def _new_file(path: Path, lines: int) -> FileChange:
    return FileChange("overwrite" if os.path.lexists(path) else "create", path, added=lines)


def _replacements(path: Path, edits: list[Mapping[str, Any]]) -> FileChange:
    removed = 0
    added = 0
    for edit in edits:
        old = edit["old_string"].splitlines()
        new = edit["new_string"].splitlines()
        unchanged = _shared_at_ends(old, new)
        removed += len(old) - unchanged
        added += len(new) - unchanged
    return FileChange("edit", path, removed, added, any(edit.get("replace_all") for edit in edits))


def _shared_at_ends(old: list[str], new: list[str]) -> int:
    """Counts the lines before and after a change, which an edit repeats only to find its place."""
    leading = Prefix.similarity(old, new)
    return leading + Postfix.similarity(old[leading:], new[leading:])


def _patch_changes(patch: str, folder: Path) -> list[FileChange]:
    """Reads a patch in Codex's format. Raises ValueError on a line that might be a header of another kind."""
    changes: list[FileChange] = []
    for line in patch.split("\n"):
        if header := _PATCH_HEADER.fullmatch(line):
            path = _resolved(folder, header[2].strip())
            changes.append(_new_file(path, 0) if header[1] == "Add" else FileChange(_PATCH_VERBS[header[1]], path))
        elif line in _PATCH_FRAME or not line:
            continue
        elif not changes:
            raise ValueError("the patch does not begin with a file")
        else:
            changes[-1] = _with_line(changes[-1], line, folder)
    return changes


def _with_line(change: FileChange, line: str, folder: Path) -> FileChange:
    if line.startswith(_PATCH_MOVE):
        return change._replace(moved_to=_resolved(folder, line.removeprefix(_PATCH_MOVE).strip()))
    if line.strip().startswith("***"):
        raise ValueError("Codex takes an indented header too")
    if line.startswith("+"):
        return change._replace(added=change.added + 1)
    if line.startswith("-"):
        return change._replace(removed=change.removed + 1)
    return change
