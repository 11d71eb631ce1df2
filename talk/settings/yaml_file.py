"""Reads the YAML files that users write, and explains their mistakes."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from talk.errors import TalkError
from talk.fs import read_limited

MOST_BYTES = 256 * 1024
DEEPEST_NESTING = 10
LONGEST_KEY = 100  # characters of an unknown key that are shown and compared


class _Loader(yaml.BaseLoader):
    """Leaves every scalar a string, so that `lang: no` is Norwegian, and refuses a key that is given twice."""

    def fetch_flow_collection_start(self, token: Any) -> None:
        if self.flow_level >= DEEPEST_NESTING:  # the scanner slows with the square of the depth
            raise yaml.MarkedYAMLError(problem="it is nested too deeply", problem_mark=self.get_mark())
        super().fetch_flow_collection_start(token)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                continue
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_mapping(path: Path) -> dict[str, Any]:
    """Reads a file of `name: value` lines, in which every scalar is a string. An empty file gives none."""
    return parse_mapping(read_limited(path, MOST_BYTES), path)


def parse_mapping(data: bytes, path: Path) -> dict[str, Any]:
    """Does the same for a file's content. The path is for an error to name."""
    try:
        content = yaml.load(data, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = "Correct that line: indent with spaces, and put single quotes round a path or an odd value."
        raise TalkError(f"{path}, line {line}: {error.problem}", remedy) from None
    except RecursionError, ValueError, OverflowError:  # the last two: "C:\Ufeedface" is no character
        raise TalkError(f"{path} cannot be read as YAML", "Flatten it, and put paths in single quotes.") from None
    except yaml.reader.ReaderError as error:
        if error.encoding == "unicode" and error.character:
            raise TalkError(f"{path} holds the control character U+{error.character:04X}", "Take it out.") from None
        raise TalkError(f"{path} is not UTF-8 text", "Save it as UTF-8.") from None
    if not content:
        return {}
    if not isinstance(content, dict):
        raise TalkError(f"{path} does not hold `name: value` lines", "Put a colon and a space after each name.")
    return content


def unknown_key(key: str, known: Iterable[str], path: Path | str, aliases: Mapping[str, str] = {}) -> TalkError:
    """Returns an error that suggests the nearest known key. `aliases` leads from names in capitals to their keys."""
    nearest = aliases.get(key.upper())
    if not nearest:
        (nearest,) = get_close_matches(key.lower()[:LONGEST_KEY], list(known), n=1, cutoff=0)
    return TalkError(f"{path} has an unknown key `{key[:LONGEST_KEY]}`", f"The nearest valid key is `{nearest}`.")
