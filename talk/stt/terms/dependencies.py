"""The names of the packages that a manifest asks for."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from talk.stt.terms.untrusted import read_lines, read_plain

_NAME = r"[A-Za-z][\w.-]*"
# For each kind of manifest that is read line by line: a pattern for its name, and one for a line with a package.
_LINE_PATTERNS = {
    r"requirements.*\.(txt|in)": rf"\s*({_NAME})\s*(?:$|[\[<>=!~;@#\\])",
    r"go\.mod": rf"(?:require)?\s*\S*?/({_NAME}?)(?:/v\d+)? v\d",
    r"Gemfile": rf"\s*gem\s+['\"]({_NAME})",
    r"pom\.xml": rf"\s*<artifactId>({_NAME})<",
    r"build\.gradle(\.kts)?": rf"\s*\w+[ (]['\"][\w.-]+:({_NAME})",
    r".*\.csproj": rf"\s*<PackageReference Include=\"({_NAME})",
}
_STRUCTURED_MANIFESTS = ("pyproject.toml", "Cargo.toml", "Pipfile", "package.json", "composer.json")
_SECTION = re.compile(r"(?i)dependenc|^require(-dev)?$|^(dev-)?packages$")  # the keys under which packages are listed
_GROUPED_SECTIONS = ("optional-dependencies", "dependency-groups")  # these hold several named lists
_MOST_LINE_CHARACTERS = 200

MANIFEST = re.compile("|".join([*_LINE_PATTERNS, *map(re.escape, _STRUCTURED_MANIFESTS)]))


def dependencies(path: Path) -> list[str]:
    """Returns the names of the packages in a manifest.

    One that does not parse gives none: its owner may be in the middle of editing it.
    """
    for file_pattern, line_pattern in _LINE_PATTERNS.items():
        if re.fullmatch(file_pattern, path.name):
            matches = (re.match(line_pattern, line[:_MOST_LINE_CHARACTERS]) for line in read_lines(path))
            return [match[1] for match in matches if match]
    try:
        content = read_plain(path)
        tree = json.loads(content) if path.suffix == ".json" else tomllib.loads(content.decode("utf-8-sig"))
        return [name for requirement in _requirements(tree) for name in _package_names(requirement)]
    except ValueError, RecursionError:
        return []


def _requirements(tree: object) -> Iterator[object]:
    """Yields the items, or the keys, of every section of dependencies at any depth of a parsed manifest."""
    if not isinstance(tree, dict):
        return
    for key, value in tree.items():
        if not _SECTION.search(key):
            yield from _requirements(value)
            continue
        is_grouped = key in _GROUPED_SECTIONS and isinstance(value, dict)
        sections = value.values() if is_grouped else [value]
        for section in sections:
            if isinstance(section, list | dict):
                yield from section


def _package_names(requirement: object) -> list[str]:
    """Returns the names in a requirement: `httpx` for "httpx[http2]>=1", and both halves of "@tanstack/query"."""
    if not isinstance(requirement, str):
        return []
    match = re.match(rf"@?({_NAME})(?:/({_NAME}))?", requirement)
    if not match:
        return []
    return [name for name in match.groups() if name]
