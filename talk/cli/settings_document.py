"""talk's own settings file, edited so that its comments, order and line endings stay."""

import re
from typing import Any

import yaml

from talk.errors import TalkError
from talk.hosts.install.document import Where, line_ending
from talk.hosts.install.yaml_document import YamlDocument
from talk.settings.load import normal_key
from talk.settings.yaml_file import parse_mapping

Value = str | list[str]


class SettingsDocument(YamlDocument):
    """Every scalar in it is a text, as it is when the settings are read."""

    def keys_for(self, name: str) -> list[str]:
        """Returns the keys that stand for a setting, as the user has spelled them."""
        return [key for key in self.value if normal_key(key) == name]

    def set(self, name: str, value: Value) -> None:
        """Changes the setting where it stands, or adds it at the end."""
        keys = self.keys_for(name)
        if not keys:
            self.add((), name, value)
            return
        for repeated in keys[1:]:
            self.remove((), repeated)
        self.replace((keys[0],), value)

    def unset(self, name: str) -> None:
        for key in self.keys_for(name):
            self.remove((), key)

    def _parse(self, data: bytes) -> Any:
        try:
            return parse_mapping(data, self.path)
        except TalkError:
            if data is self.data:  # the user's own mistake, and not the result of an edit
                raise
            raise self._too_unusual() from None

    def _added(self, where: Where, key: str | None, value: Any) -> bytes:
        root = yaml.compose(self.data, yaml.BaseLoader)
        indent = root.start_mark.column if isinstance(root, yaml.MappingNode) else 0
        return self._with_last_line(f"{' ' * indent}{key}: {_written(value)}")

    def _replaced(self, where: Where, value: Any) -> bytes:
        name, old = self._nodes(where)
        start = name.start_mark.index
        end = self._value_end(old)
        key = self.text[start : name.end_mark.index]
        lines = [*self._comments(start, end), f"{key}: {_written(value)}"]
        return self._spliced(start, end, self._joined(lines, name))

    def _removed(self, where: Where, key: str | int) -> bytes:
        name, old = self._nodes((str(key),))
        start = name.start_mark.index
        end = self._line_end(self._value_end(old))
        if comments := self._comments(start, end):
            return self._spliced(start, end, self._joined(comments, name))
        return self._spliced(start - name.start_mark.column, self._next_line_start(end), "")

    def _joined(self, lines: list[str], name: yaml.Node) -> str:
        """Joins lines that take the place of the key's, at its indentation."""
        return (line_ending(self.data) + " " * name.start_mark.column).join(lines)

    def _comments(self, start: int, end: int) -> list[str]:
        """Returns the comments in that part of the text. A `#` inside a value begins none."""
        characters = list(self.text)
        for token in yaml.scan(self.data, yaml.BaseLoader):
            if isinstance(token, yaml.ScalarToken) and token.start_mark and token.end_mark:
                for index in range(token.start_mark.index, token.end_mark.index):
                    characters[index] = " "
        return re.findall(r"#[^\r\n]*", "".join(characters[start:end]))

    def _too_unusual(self) -> TalkError:
        return TalkError(super()._too_unusual().cause, "It was left untouched. Make the change in an editor.")


class _Dumper(yaml.BaseDumper, yaml.representer.SafeRepresenter):
    """Quotes a text only where YAML's syntax needs it, and not because it looks like a number or a switch."""


def _written(value: Value) -> str:
    """Returns the value as one line of YAML."""
    in_brackets = yaml.dump([value], Dumper=_Dumper, default_flow_style=True, allow_unicode=True, width=2**31)
    return in_brackets.strip()[1:-1]
