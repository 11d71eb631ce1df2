"""The terms for one command: from the settings, the project file and the repository."""

import os
import re
from pathlib import Path

from talk.errors import TalkError
from talk.settings import Settings
from talk.settings.lists import NAMES
from talk.stt.terms.term import Term, listed_terms
from talk.stt.terms.untrusted import MOST_BYTES, read_plain

PROJECT_FILE = ".talk-words"


def gather(settings: Settings) -> list[Term]:
    """The most trusted come first."""
    terms = listed_terms(settings.words.split("|"), "the `words` setting")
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
    content = read_plain(path)
    if not content and (path.is_symlink() or not path.is_file() or path.stat().st_size):
        raise TalkError(f"{path} is not a plain file that can be read", "Make it one, with a term on each line.")
    if len(content) >= MOST_BYTES:
        raise TalkError(f"{path} is over {MOST_BYTES // 1024} kB", "Keep the terms that are misheard.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:  # as in UTF-16
        raise TalkError(f"{path} is not UTF-8 text", "Save it as UTF-8.")
    lines = (re.split(r"(?<!\S)#", line)[0] for line in text.splitlines())
    return listed_terms((entry for line in lines for entry in NAMES.split(line)), str(path))
