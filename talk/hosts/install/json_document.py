"""JSON, and JSON with comments and trailing commas. `json` itself says where each value ends."""

import json
import re
from typing import Any, NamedTuple

from talk.hosts.install.document import LINE_BREAK, Document, Where, line_ending

# Strings match too, so that nothing inside one is taken for a comment or a comma. What a group captures is not blanked.
_STRING = r'("(?:\\.|[^"\\])*+"?)|'  # one left open runs to the end, or each quote in it would be tried
COMMENT = re.compile(_STRING + r"//[^\r\n]*|/\*.*?\*/|(/\*.*)", re.DOTALL)
TRAILING_COMMA = re.compile(_STRING + r",(?=\s*[]}])")
SEPARATORS = re.compile(r"[\s,:]*")
INDENTED_KEY = re.compile(r'[\r\n]([ \t]+)"')
DEFAULT_INDENT = "  "


class _Member(NamedTuple):
    """Where a member of an object, or an item of an array, lies in the text."""

    key: str | int
    start: int  # of the key, if it has one
    value_start: int
    end: int

    @property
    def inside_start(self) -> int:
        """Returns the index after the opening bracket of a value that is an object or an array."""
        return self.value_start + 1

    @property
    def inside_end(self) -> int:
        """Returns the index of the closing bracket of a value that is an object or an array."""
        return self.end - 1


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Overwrites the matches with spaces. Length and lines stay, so indices and error messages fit the original."""

    def blank(match: re.Match[str]) -> str:
        if match.lastindex:  # a string, or a comment that is never closed
            return match[0]
        return re.sub(r"\S", " ", match[0])

    return pattern.sub(blank, text)


def _as_strict_json(text: str) -> str:
    """Blanks the comments and the trailing commas."""
    return _blanked(TRAILING_COMMA, _blanked(COMMENT, text))


def _skip_separators(text: str, index: int) -> int:
    """Returns the first index, from this one on, that holds no white space, comma or colon."""
    separators = SEPARATORS.match(text, index)
    return separators.end() if separators else index


class JsonDocument(Document):
    """A settings file in strict JSON. Its edits also keep comments and trailing commas, for `JsoncDocument`."""

    def _parse(self, data: bytes) -> Any:
        return json.loads(data)

    def _added(self, where: Where, key: str | None, value: Any) -> bytes:
        container = self._find(where)
        members = self._members(where)
        new = self._format_member(container, members, key, value)
        content_end = len(self.text[: container.inside_end].rstrip())  # beyond any comment on the last member
        if content_end == container.inside_start:
            before_bracket = line_ending(self.data) + self._indent_at(container.value_start)
            return self._spliced(content_end, container.inside_end, new + before_bracket)
        if not members:  # it holds only comments
            return self._spliced(content_end, content_end, new)
        last_end = members[-1].end
        has_trailing_comma = "," in _blanked(COMMENT, self.text)[last_end : container.inside_end]
        if has_trailing_comma:
            return self._spliced(content_end, content_end, f"{new},")
        comments = self.text[last_end:content_end]
        return self._spliced(last_end, content_end, f",{comments}{new}")

    def _format_member(self, container: _Member, members: list[_Member], key: str | None, value: Any) -> str:
        """Writes a new member, with the white space before it, in the layout of those that are there."""
        label = "" if key is None else f"{json.dumps(key)}: "
        is_one_line = bool(members) and not LINE_BREAK.search(self.text, members[0].start, container.inside_end)
        if is_one_line:
            return " " + label + json.dumps(value, ensure_ascii=False)
        indented = INDENTED_KEY.search(self.text)
        indent_step = indented[1] if indented else DEFAULT_INDENT
        outer_indent = self._indent_at(container.value_start)
        indent = self._indent_at(members[-1].start) if members else outer_indent + indent_step
        line_break = line_ending(self.data) + indent
        formatted = json.dumps(value, ensure_ascii=False, indent=indent_step)
        return line_break + label + formatted.replace("\n", line_break)

    def _removed(self, where: Where, key: str | int) -> bytes:
        container = self._find(where)
        member = self._member(where, key)
        start = len(self.text[: member.start].rstrip())  # the white space before it goes too
        text_after = self.text[member.end : container.inside_end]
        if start == container.inside_start and not text_after.strip():
            return self._spliced(container.inside_start, container.inside_end, "")
        # One comma goes with the member. Comments between the two stay.
        without_comments = _blanked(COMMENT, self.text)
        comma_after = without_comments.find(",", member.end, container.inside_end)
        if comma_after >= 0:
            return self._spliced(start, comma_after + 1, self.text[member.end : comma_after])
        comma_before = without_comments.rfind(",", container.inside_start, member.start)
        if comma_before >= 0:
            return self._spliced(comma_before, member.end, self.text[comma_before + 1 : start])
        return self._spliced(start, member.end, "")

    def _replaced(self, where: Where, value: Any) -> bytes:
        old = self._find(where)
        return self._spliced(old.value_start, old.end, json.dumps(value, ensure_ascii=False))

    def _find(self, where: Where) -> _Member:
        """Locates the value that the keys lead to. With no keys, that is the file's outermost object."""
        if where:
            return self._member(where[:-1], where[-1])
        strict = _as_strict_json(self.text)
        start = strict.index("{")
        return _Member("", start, start, strict.rindex("}") + 1)

    def _member(self, where: Where, key: str | int) -> _Member:
        """Locates one member of an object or an array. Of two with one key, the later counts."""
        by_key = {member.key: member for member in self._members(where)}
        return by_key[key]

    def _members(self, where: Where) -> list[_Member]:
        """Locates every member of the object or array that the keys lead to."""
        strict = _as_strict_json(self.text)
        container = self._find(where)
        is_object = strict[container.value_start] == "{"
        decoder = json.JSONDecoder()
        members: list[_Member] = []
        start = _skip_separators(strict, container.inside_start)
        while start < container.inside_end:
            if is_object:
                key, key_end = decoder.raw_decode(strict, start)
                value_start = _skip_separators(strict, key_end)
            else:
                key = len(members)
                value_start = start
            _, end = decoder.raw_decode(strict, value_start)
            members.append(_Member(key, start, value_start, end))
            start = _skip_separators(strict, end)
        return members

    def _indent_at(self, index: int) -> str:
        """Returns the white space that begins the line on which the index lies."""
        line = self.text[self._line_start(index) : index]
        return line[: len(line) - len(line.lstrip())]


class JsoncDocument(JsonDocument):
    """A settings file in JSON that may have comments and trailing commas."""

    def _parse(self, data: bytes) -> Any:
        return json.loads(_as_strict_json(data.decode()).encode())
