"""Reading the YAML files that users write."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from talk.errors import TalkError


class _Loader(yaml.BaseLoader):
    """Leaves every scalar a string, so that `lang: no` is Norwegian, and refuses a key that is given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_mapping(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise TalkError(f"cannot read {path}: {error.strerror}", "Check the path and its permissions.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise TalkError(f"{path}, line {line}: {error.problem}", "Correct that line; indent with spaces.") from None
    except yaml.YAMLError:
        raise TalkError(f"{path} is not UTF-8 text", "Save it as UTF-8.") from None
    if not isinstance(content or {}, dict):
        raise TalkError(f"{path} does not hold `name: value` lines", "Put a colon and a space after each name.")
    return dict(content or {})


def unknown_key(key: str, known: Iterable[str], path: Path, aliases: Mapping[str, str] = {}) -> TalkError:
    nearest = aliases.get(key.upper()) or get_close_matches(key.lower(), list(known), 1, 0)[0]
    return TalkError(f"{path} has an unknown key `{key}`", f"The nearest valid key is `{nearest}`.")
