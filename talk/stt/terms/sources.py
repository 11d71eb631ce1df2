"""The terms for one command: from the settings, the project file and the repository."""

import os
import re
from pathlib import Path

from talk.fs import decode_text, read_limited
from talk.settings.engines import TermSettings
from talk.settings.lists import NAMES
from talk.stt.terms.term import Term, listed_terms
from talk.stt.terms.untrusted import MOST_BYTES, open_plain

PROJECT_FILE = ".talk-words"
_COMMENT_START = re.compile(r"(?<!\S)#")  # not the one in "C#"


def gather(settings: TermSettings) -> list[Term]:
    """Returns the terms from every source, the most trusted first."""
    terms = listed_terms(settings.words, "the `words` setting")
    if not settings.folder:
        return terms
    folder = Path(settings.folder)
    root = _repository_root(folder)
    for path in _project_files(folder, top=root or folder):
        terms += _project_terms(path)
    if root and settings.repository_words:
        from talk.stt.terms.repository import repository_terms

        terms += repository_terms(root, folder)
    return terms


def _repository_root(folder: Path) -> Path | None:
    for candidate in (folder, *folder.parents):
        if os.path.lexists(candidate / ".git"):
            return candidate
    return None


def _project_files(folder: Path, top: Path) -> list[Path]:
    """Returns the project files in the folder and in its parents as far as `top`, the nearest first."""
    upwards = [folder, *folder.parents]
    candidates = [each / PROJECT_FILE for each in upwards[: upwards.index(top) + 1]]
    return [path for path in candidates if os.path.lexists(path)]


def _project_terms(path: Path) -> list[Term]:
    text = decode_text(read_limited(path, MOST_BYTES, open_plain), path)
    entries: list[str] = []
    for line in text.splitlines():
        without_comment = _COMMENT_START.split(line)[0]
        entries += NAMES.split(without_comment)
    return listed_terms(entries, str(path))
