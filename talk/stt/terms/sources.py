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


def gather(settings: TermSettings) -> list[Term]:
    """The most trusted come first."""
    terms = listed_terms(settings.words, "the `words` setting")
    if not settings.folder:
        return terms
    folder = Path(settings.folder)
    upwards = [folder, *folder.parents]
    root = next((each for each in upwards if os.path.lexists(each / ".git")), None)
    for each in upwards[: upwards.index(root or folder) + 1]:
        if os.path.lexists(each / PROJECT_FILE):
            terms += _project_terms(each / PROJECT_FILE)
    if root and settings.repository_words:
        from talk.stt.terms.repository import repository_terms

        terms += repository_terms(root, folder)
    return terms


def _project_terms(path: Path) -> list[Term]:
    text = decode_text(read_limited(path, MOST_BYTES, open_plain), path)
    lines = (re.split(r"(?<!\S)#", line)[0] for line in text.splitlines())
    return listed_terms((entry for line in lines for entry in NAMES.split(line)), str(path))
