"""Hermes's YAML, in which talk edits lists of strings and the mappings round them. PyYAML says where each lies."""

import json
from typing import Any, NamedTuple

import yaml

from talk.hosts.install.document import Document, Where, line_ending


class _Member(NamedTuple):
    """PyYAML's nodes for a key and its value, or twice for an item of a list."""

    first: Any
    last: Any


def _members(container: Any) -> list[_Member]:
    if isinstance(container, yaml.MappingNode):
        return [_Member(name, value) for name, value in container.value]
    return [_Member(item, item) for item in container.value]


class YamlDocument(Document):
    """A settings file in YAML. A list in it may be in flow style, `[a, b]`, or in block style, with an item a line."""

    def _parse(self, data: bytes) -> Any:
        try:
            value = yaml.safe_load(data)
        except yaml.YAMLError as error:
            raise ValueError(_describe(error)) from None
        except LookupError, AttributeError:  # PyYAML's answer to `!!bool maybe`
            raise ValueError("a value does not fit its `!!` tag") from None
        return {} if value is None else value

    def _added(self, where: Where, key: str | None, value: Any) -> bytes:
        written = json.dumps(value)  # JSON is YAML too
        member = written if key is None else f"{key}: {written}"
        if not where:
            return self._with_last_line(member)
        _, container = self._nodes(where)
        if not container.flow_style:
            end = self._line_end(self._value_end(container))
            indent = " " * container.start_mark.column
            dash = "- " if key is None else ""
            return self._spliced(end, end, f"{line_ending(self.data)}{indent}{dash}{member}")
        if container.value:
            end = _members(container)[-1].last.end_mark.index
            return self._spliced(end, end, f", {member}")
        after_bracket = container.start_mark.index + 1
        return self._spliced(after_bracket, after_bracket, member)

    def _removed(self, where: Where, key: str | int) -> bytes:
        if not where:
            return self._without_lines(*self._nodes((str(key),)))
        _, container = self._nodes(where)
        members = _members(container)
        if len(members) == 1:
            return self._replaced(where, [] if isinstance(key, int) else {})
        index = key if isinstance(key, int) else self._index_of(key, container)
        first, last = members[index]
        if not container.flow_style:
            return self._without_lines(first, last)
        if index == 0:
            return self._spliced(first.start_mark.index, members[1].first.start_mark.index, "")
        return self._spliced(members[index - 1].last.end_mark.index, last.end_mark.index, "")

    def _replaced(self, where: Where, value: Any) -> bytes:
        name, old = self._nodes(where)
        new = ":" if value is None else f": {value}"
        return self._spliced(name.end_mark.index, self._value_end(old), new)

    def _nodes(self, where: Where) -> tuple[Any, Any]:
        """Returns PyYAML's nodes for the last of the keys, and for the value that they lead to."""
        name = None
        value: Any = yaml.compose(self.data, yaml.SafeLoader)
        for key in where:
            name, value = value.value[self._index_of(key, value)]
        return name, value

    def _index_of(self, key: str, mapping: Any) -> int:
        """Returns the key's place in the mapping. Of two with one key, the later counts."""
        indices = {str(name.value): index for index, (name, _) in enumerate(mapping.value)}
        if key not in indices:  # it was merged in from elsewhere
            raise self._too_unusual()
        return indices[key]

    def _value_end(self, node: Any) -> int:
        """Returns where a value's own text ends. For a block, PyYAML counts the lines and comments that follow."""
        if isinstance(node, yaml.CollectionNode) and not node.flow_style:
            return self._value_end(_members(node)[-1].last)
        return len(self.text[: node.end_mark.index].rstrip())

    def _with_last_line(self, line: str) -> bytes:
        """Returns the file's content with a line added at the end, before any final line break."""
        end = _length_without_last_break(self.text)
        line_break = line_ending(self.data) if end else ""
        return self._spliced(end, end, line_break + line)

    def _without_lines(self, first: Any, last: Any) -> bytes:
        """Returns the file's content without the lines from the first node's to the last node's."""
        start = first.start_mark.index
        end = self._value_end(last)
        if above := self.text[: self._line_start(start)]:
            return self._spliced(_length_without_last_break(above), self._line_end(end), "")
        return self._spliced(start, self._next_line_start(end), "")  # the file's first line


def _length_without_last_break(text: str) -> int:
    return len(text.removesuffix("\n").removesuffix("\r"))


def _describe(error: yaml.YAMLError) -> str:
    """Says briefly what PyYAML found wrong, and on which line if it tells."""
    mark = getattr(error, "problem_mark", None)
    if not mark:
        return str(error)
    problem = getattr(error, "problem", "")
    return f"{problem}: line {mark.line + 1}"
