"""Hermes's YAML, in which talk edits one list of strings at the top level. PyYAML says where its items lie."""

import json
from typing import Any

import yaml

from talk.hosts.install.document import Document, Where, line_ending


class YamlDocument(Document):
    def _parse(self, data: bytes) -> Any:
        try:
            value = yaml.safe_load(data)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            raise ValueError(f"{getattr(error, 'problem', '')}: line {mark.line + 1}" if mark else error) from None
        except LookupError, AttributeError:  # PyYAML's answer to `!!bool maybe`
            raise ValueError("a value does not fit its `!!` tag") from None
        return {} if value is None else value

    def _added(self, where: Where, key: str | None, value: Any) -> bytes:
        text, newline = self.text, line_ending(self.data)
        if not where:
            end = len(text.removesuffix("\n").removesuffix("\r"))
            return self._spliced(end, end, f"{newline * bool(end)}{key}: {json.dumps(value)}")
        items = self._entry(where[0])[1]
        if items.flow_style:
            end = items.value[-1].end_mark.index if items.value else items.start_mark.index + 1
            return self._spliced(end, end, ", " * bool(items.value) + json.dumps(value))
        end = self._line_end(items.value[-1].end_mark.index)
        return self._spliced(end, end, f"{newline}{' ' * items.start_mark.column}- {json.dumps(value)}")

    def _removed(self, where: Where, key: str | int) -> bytes:
        if isinstance(key, str):
            return self._without_lines(*self._entry(key))
        items = self._entry(where[0])[1]
        item = items.value[key]
        if len(items.value) == 1:
            return self._replaced(where, [])
        if not items.flow_style:
            return self._without_lines(item, item)
        if key:
            return self._spliced(items.value[key - 1].end_mark.index, item.end_mark.index, "")
        return self._spliced(item.start_mark.index, items.value[1].start_mark.index, "")

    def _replaced(self, where: Where, value: Any) -> bytes:
        name, old = self._entry(where[0])
        # A block list's own end lies beyond the comments that follow it.
        last = old.value[-1] if isinstance(old, yaml.SequenceNode) and not old.flow_style else old
        return self._spliced(name.end_mark.index, last.end_mark.index, ":" if value is None else f": {value}")

    def _entry(self, key: str) -> tuple[Any, Any]:
        root: Any = yaml.compose(self.data, yaml.SafeLoader)
        for name, value in reversed(root.value):
            if name.value == key:
                return name, value
        raise self._too_unusual()

    def _line_end(self, index: int) -> int:
        return index + len(self.text[index:].partition("\n")[0].removesuffix("\r"))

    def _without_lines(self, first: Any, last: Any) -> bytes:
        above, newline, _ = self.text[: first.start_mark.index].rpartition("\n")
        end = self._line_end(last.end_mark.index)
        if newline:
            return self._spliced(len(above.removesuffix("\r")), end, "")
        return self._spliced(first.start_mark.index, end + len(line_ending(self.data)), "")  # the file's first line
