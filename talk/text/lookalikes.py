"""Finds the names, paths and hashes in a reply that would sound alike, so that what differs can be said."""

import re
from collections.abc import Mapping, Sequence

MOST_ALIKE = 16  # kept of each kind; a longer list is not listened to for its differences
HASH_CHARACTERS = 4  # said of a hash that is like no other

_PATH = r"(?<![\w.~*@\\/\[\]-])(?:[A-Z]:)?[\w.~*@\[\]-]*+(?:[/\\][\w.*@\[\]-]*+)++"
_HASH = r"\b[\da-fA-F]{7,}+\b"
# A name in backticks, or one that its underscore or inner capital marks as a name.
_NAME = (
    r"(?<=(?<![\w)])`)[A-Za-z][\w-]*+(?=(?:\(\))?`)"
    r"|(?<![\w./\\-])[A-Za-z][a-zA-Z\d]*?(?:_[a-zA-Z\d]|[a-z][A-Z])\w*+(?![./\\-]\w)"
)


class Lookalikes:
    """An index of a reply's chunks. They may grow meanwhile, and are read only when something is looked up."""

    def __init__(self, chunks: Sequence[str]) -> None:
        self._chunks = chunks
        self._chunks_read = 0
        self._paths: dict[str, set[str]] = {}  # by their last component
        self._hashes: dict[str, set[str]] = {}  # by their start
        self._names: dict[str, set[str]] = {}  # by their letters and digits

    def paths_like(self, components: Sequence[str]) -> list[list[str]]:
        """Returns the components of the reply's other paths that end as this one does."""
        self._read_new_chunks()
        alike = map(path_components, self._paths.get(components[-1], ()))
        return [each for each in alike if each != components]

    def telling_start(self, digits: str) -> str:
        """Returns as much of the start of a hash as sets it apart from the reply's others."""
        self._read_new_chunks()
        own = digits.lower()
        alike = self._hashes.get(own[:HASH_CHARACTERS], ())
        others = [each for each in alike if not (each.startswith(own) or own.startswith(each))]
        length = HASH_CHARACTERS
        while any(each.startswith(own[:length]) for each in others):
            length += 1
        return digits[:length]

    def with_names_told_apart(self, text: str, added: Mapping[str, str]) -> str:
        """Says how a name is written where the reply has it in two ways, as `get_user` and `getUser`."""

        def say(found: re.Match[str]) -> str:
            self._read_new_chunks()
            has_twin = len(self._names.get(_letters(found[0]), ())) > 1
            return _as_written(found[0], added) if has_twin else found[0]

        return re.sub(_NAME, say, text)

    def _read_new_chunks(self) -> None:
        for chunk in self._chunks[self._chunks_read :]:
            for found in re.findall(_PATH, chunk):
                path = found.rstrip(".")
                if components := path_components(path):
                    _note(self._paths, components[-1], path)
            for digits in re.findall(_HASH, chunk.lower()):
                _note(self._hashes, digits[:HASH_CHARACTERS], digits)
            for name in re.findall(_NAME, chunk):
                _note(self._names, _letters(name), name)
        self._chunks_read = len(self._chunks)


def path_components(path: str) -> list[str]:
    """Returns the path's components. The first is "/" if it starts at the root."""
    root = ["/"] if path.startswith(("/", "\\")) else []
    return root + [each for each in re.split(r"[/\\]", path) if each]


def _note(index: dict[str, set[str]], key: str, item: str) -> None:
    alike = index.setdefault(key, set())
    if len(alike) < MOST_ALIKE:
        alike.add(item)


def _letters(name: str) -> str:
    return re.sub(r"[_-](?=[^_])", "", name).lower()


def _as_written(name: str, added: Mapping[str, str]) -> str:
    said = re.sub(r"(?<=[^_])_(?=[^_])", f" {added['underscore']} ", name).replace("-", f" {added['hyphen']} ")
    if name.isupper():
        return f"{said} {added['in capitals']}"
    if name[0].isupper():
        return f"{said} {added['capitalized']}"
    return said if name.islower() else f"{said} {added['in camel case']}"
