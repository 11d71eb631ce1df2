"""The names of the packages that a manifest asks for."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from talk.stt.terms.untrusted import read_lines, read_plain

_NAME = r"[A-Za-z][\w.-]*"
_BY_LINE = {
    r"requirements.*\.(txt|in)": rf"\s*({_NAME})\s*(?:$|[\[<>=!~;@#\\])",
    r"go\.mod": rf"(?:require)?\s*\S*?/({_NAME}?)(?:/v\d+)? v\d",
    r"Gemfile": rf"\s*gem\s+['\"]({_NAME})",
    r"pom\.xml": rf"\s*<artifactId>({_NAME})<",
    r"build\.gradle(\.kts)?": rf"\s*\w+[ (]['\"][\w.-]+:({_NAME})",
    r".*\.csproj": rf"\s*<PackageReference Include=\"({_NAME})",
}
_NESTED = ("pyproject.toml", "Cargo.toml", "Pipfile", "package.json", "composer.json")
_SECTION = re.compile(r"(?i)dependenc|^require(-dev)?$|^(dev-)?packages$")
_GROUPED = ("optional-dependencies", "dependency-groups")
_LONGEST_LINE = 200

MANIFEST = re.compile("|".join([*_BY_LINE, *map(re.escape, _NESTED)]))


def dependencies(path: Path) -> list[str]:
    """Empty for a manifest that does not parse: its owner may be in the middle of editing it."""
    for file, pattern in _BY_LINE.items():
        if re.fullmatch(file, path.name):
            return [found[1] for line in read_lines(path) if (found := re.match(pattern, line[:_LONGEST_LINE]))]
    try:
        content = read_plain(path)
        tree = json.loads(content) if path.suffix == ".json" else tomllib.loads(content.decode("utf-8-sig"))
        return [name for entry in _entries(tree) for name in _names(entry)]
    except ValueError, RecursionError:
        return []


def _entries(tree: object) -> Iterator[object]:
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if not _SECTION.search(key):
            yield from _entries(value)
            continue
        for section in value.values() if key in _GROUPED and isinstance(value, dict) else [value]:
            yield from section if isinstance(section, list | dict) else ()


def _names(entry: object) -> list[str]:
    """`httpx` for "httpx[http2]>=1", and both halves of "@tanstack/query"."""
    found = re.match(rf"@?({_NAME})(?:/({_NAME}))?", entry) if isinstance(entry, str) else None
    return [name for name in found.groups() if name] if found else []
