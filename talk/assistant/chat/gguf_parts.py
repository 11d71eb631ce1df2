"""A GGUF model may come in several files. llama.cpp is given the first, and finds the others by their names."""

import re
from pathlib import Path

from talk.errors import TalkError

_PART_SUFFIX = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")


def part_names(name: str) -> list[str]:
    """Returns, in order, the names of all the files of the model that this file belongs to."""
    suffix = _PART_SUFFIX.search(name)
    if not suffix:
        return [name]
    stem = name[: suffix.start()]
    return [f"{stem}-{number:05}-of-{suffix[1]}.gguf" for number in range(1, int(suffix[1]) + 1)] or [name]


def stored_name(name: str) -> str:
    """Returns the name under which a downloaded file is kept, which still tells which part it is."""
    suffix = _PART_SUFFIX.search(name)
    return f"model{suffix[0]}" if suffix else "model.gguf"


def first_part(path: Path) -> Path:
    """Returns the file to load for the model that this file belongs to, and raises if a part is missing."""
    parts = [path.with_name(name) for name in part_names(path.name)]
    for part in parts:
        if not part.is_file():
            raise TalkError(f"there is no file {part}", f"Put all {len(parts)} parts of the model in that folder.")
    return parts[0]
