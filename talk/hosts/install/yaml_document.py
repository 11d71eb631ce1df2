"""Hermes's YAML, in which talk edits one list of strings at the top level. PyYAML says where its items lie."""

import json
from typing import Any

import yaml

from talk.hosts.install.document import Document, Where, line_ending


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
        if not where:
            return self._with_last_line(f"{key}: {written}")
        _, sequence = self._top_level_nodes(where[0])
        items = sequence.value
        if not sequence.flow_style:
            end = self._line_end(items[-1].end_mark.index)
            indent = " " * sequence.start_mark.column
            return self._spliced(end, end, f"{line_ending(self.data)}{indent}- {written}")
        if items:
            end = items[-1].end_mark.index
            return self._spliced(end, end, f", {written}")
        after_bracket = sequence.start_mark.index + 1
        return self._spliced(after_bracket, after_bracket, written)

    def _removed(self, where: Where, key: str | int) -> bytes:
        if isinstance(key, str):
            return self._without_lines(*self._top_level_nodes(key))
        _, sequence = self._top_level_nodes(where[0])
        items = sequence.value
        item = items[key]
        if len(items) == 1:
            return self._replaced(where, [])
        if not sequence.flow_style:
            return self._without_lines(item, item)
        if key == 0:
            return self._spliced(item.start_mark.index, items[1].start_mark.index, "")
        return self._spliced(items[key - 1].end_mark.index, item.end_mark.index, "")

    def _replaced(self, where: Where, value: Any) -> bytes:
        name, old = self._top_level_nodes(where[0])
        is_block_list = isinstance(old, yaml.SequenceNode) and not old.flow_style
        # A block list's own end lies beyond the comments that follow it.
        last = old.value[-1] if is_block_list else old
        new = ":" if value is None else f": {value}"
        return self._spliced(name.end_mark.index, last.end_mark.index, new)

    def _top_level_nodes(self, key: str) -> tuple[Any, Any]:
        """Returns PyYAML's nodes for a top-level key and for its value. Of two with one key, the later counts."""
        root: Any = yaml.compose(self.data, yaml.SafeLoader)
        for name, value in reversed(root.value):
            if name.value == key:
                return name, value
        raise self._too_unusual()

    def _line_end(self, index: int) -> int:
        """Returns where the line on which the index lies ends, before its line break."""
        rest_of_line = self.text[index:].partition("\n")[0].removesuffix("\r")
        return index + len(rest_of_line)

    def _with_last_line(self, line: str) -> bytes:
        """Returns the file's content with a line added at the end, before any final line break."""
        end = len(self.text.removesuffix("\n").removesuffix("\r"))
        line_break = line_ending(self.data) if end else ""
        return self._spliced(end, end, line_break + line)

    def _without_lines(self, first: Any, last: Any) -> bytes:
        """Returns the file's content without the lines from the first node's to the last node's."""
        above, newline, _ = self.text[: first.start_mark.index].rpartition("\n")
        end = self._line_end(last.end_mark.index)
        if newline:
            return self._spliced(len(above.removesuffix("\r")), end, "")
        return self._spliced(first.start_mark.index, end + len(line_ending(self.data)), "")  # the file's first line


def _describe(error: yaml.YAMLError) -> str:
    """Says briefly what PyYAML found wrong, and on which line if it tells."""
    mark = getattr(error, "problem_mark", None)
    if not mark:
        return str(error)
    problem = getattr(error, "problem", "")
    return f"{problem}: line {mark.line + 1}"
