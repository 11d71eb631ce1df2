"""Tells a path from prose with a slash in it, and chooses how much of it a listener needs."""

import re
from collections.abc import Sequence

SAID_FOLDERS = 3  # at the end of a folder's path, unless only a little more is the whole of it
WHOLE_PATH_COMPONENTS = 5  # counting the root

FILE = r"[\w.*@-]*\.[a-zA-Z][a-zA-Z\d]{0,7}"
ABBREVIATION = r"(?:[^\W\d]{1,2}\.)+[^\W\d]|p\.ej"
_ROOT = r"[/.~]|\.\.|\w:"
# What tells a folder's path from prose such as "and/or" and "read/write".
_FOLDER_SIGNS = (
    r"^[.~]*/|^[$@.](?!\d)|^\w:|\\|/$|[_*]|/\w+-|/v\d|\b(?:src|lib|bin|usr|etc|origin|feature|feat|tests|docs|api)/"
)
# A folder that many others could have, and so says little without the one above it.
_COMMON_FOLDER = r"v\d+|\d+|\.\.|\*+|\[.*\]|src|lib|bin|utils?|helpers|common|internal|tests?|__tests__|dist|build"


def ends_in_file(components: Sequence[str]) -> bool:
    """Returns whether a path ends in a file's name. "EU/U.S" does not."""
    last = components[-1]
    is_abbreviation = len(components) == 2 and last.isupper() and re.fullmatch(ABBREVIATION, last)
    return bool(re.fullmatch(FILE, last)) and not is_abbreviation


def is_folder_path(token: str) -> bool:
    return bool(re.search(_FOLDER_SIGNS, token))


def is_root(component: str) -> bool:
    """Returns whether the component only says where a path starts, as `..`, `~` and `C:` do."""
    return bool(re.fullmatch(_ROOT, component))


def telling_end(components: list[str], others: Sequence[list[str]]) -> list[str]:
    """Returns the last components of a path: enough to place it, and to tell it from the `others`."""
    total = len(components)
    if ends_in_file(components):
        count = 2
        while count < total and re.fullmatch(_COMMON_FOLDER, components[-count]):
            count += 1
    else:
        count = total if total <= WHOLE_PATH_COMPONENTS else SAID_FOLDERS
    while count < total and any(other[-count:] == components[-count:] for other in others):
        count += 1
    is_only_root_left = all(map(is_root, components[:-count]))
    return components if is_only_root_left else components[-count:]
