"""JSON, and OpenCode's JSON with comments and trailing commas. `json` itself says where each value ends."""

import json
import re
from typing import Any, NamedTuple

from talk.hosts.install.document import Document, Where, line_ending

# Strings match too, so that nothing inside one is taken for a comment or a comma.
_STRING = r'("(?:\\.|[^"\\])*+"?)|'  # one left open runs to the end, or each quote in it would be tried
COMMENT = re.compile(_STRING + r"//[^\r\n]*|/\*.*?\*/|(/\*.*)", re.DOTALL)
TRAILING_COMMA = re.compile(_STRING + r",(?=\s*[]}])")
BETWEEN = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    key: str | int
    start: int  # of the key, if it has one
    value: int
    end: int


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Of the same length and lines, so that places and error messages hold for the original."""
    return pattern.sub(lambda match: match[0] if match.lastindex else re.sub(r"\S", " ", match[0]), text)


def _plain(text: str) -> str:
    return _blanked(TRAILING_COMMA, _blanked(COMMENT, text))


class JsonDocument(Document):
    def _parse(self, data: bytes) -> Any:
        return json.loads(data)

    def _added(self, where: Where, key: str | None, value: Any) -> bytes:
        text, holder, members = self.text, self._find(where), self._members(where)
        newline, outer, closer = line_ending(self.data), self._indent_at(holder.value), holder.end - 1
        if members and "\n" not in text[members[0].start : closer]:
            lead, new = " ", json.dumps(value, ensure_ascii=False)
        else:
            indented = re.search(r'\n([ \t]+)"', text)
            step = indented[1] if indented else "  "
            lead = newline + (self._indent_at(members[-1].start) if members else outer + step)
            new = json.dumps(value, ensure_ascii=False, indent=step).replace("\n", lead)
        new = lead + (new if key is None else f"{json.dumps(key)}: {new}")
        end = len(text[:closer].rstrip())  # beyond any comment on the last member
        if end == holder.value + 1:
            return self._spliced(end, closer, new + newline + outer)
        if not members:
            return self._spliced(end, end, new)
        last = members[-1].end
        if "," in _blanked(COMMENT, text)[last:closer]:
            return self._spliced(end, end, f"{new},")
        return self._spliced(last, end, f",{text[last:end]}{new}")

    def _removed(self, where: Where, key: str | int) -> bytes:
        text, holder, member = self.text, self._find(where), self._member(where, key)
        inside, closer, code = holder.value + 1, holder.end - 1, _blanked(COMMENT, text)
        start = len(text[: member.start].rstrip())
        if start == inside and not text[member.end : closer].strip():
            return self._spliced(inside, closer, "")
        if (comma := code.find(",", member.end, closer)) >= 0:
            return self._spliced(start, comma + 1, text[member.end : comma])
        if (comma := code.rfind(",", inside, member.start)) >= 0:
            return self._spliced(comma, member.end, text[comma + 1 : start])
        return self._spliced(start, member.end, "")

    def _replaced(self, where: Where, value: Any) -> bytes:
        old = self._find(where)
        return self._spliced(old.value, old.end, json.dumps(value, ensure_ascii=False))

    def _find(self, where: Where) -> _Member:
        if where:
            return self._member(where[:-1], where[-1])
        plain = _plain(self.text)
        return _Member("", plain.index("{"), plain.index("{"), plain.rindex("}") + 1)

    def _member(self, where: Where, key: str | int) -> _Member:
        return {each.key: each for each in self._members(where)}[key]  # of two with one key, the later counts

    def _members(self, where: Where) -> list[_Member]:
        plain, holder = _plain(self.text), self._find(where)

        def skip(index: int) -> int:
            between = BETWEEN.match(plain, index)
            return between.end() if between else index

        members: list[_Member] = []
        read, end = json.JSONDecoder().raw_decode, holder.value + 1
        while (start := skip(end)) < holder.end - 1:
            key, after_key = read(plain, start) if plain[holder.value] == "{" else (len(members), start)
            end = read(plain, skip(after_key))[1]
            members.append(_Member(key, start, skip(after_key), end))
        return members

    def _indent_at(self, index: int) -> str:
        line = self.text[:index].rpartition("\n")[2]
        return line[: len(line) - len(line.lstrip())]


class JsoncDocument(JsonDocument):
    def _parse(self, data: bytes) -> Any:
        return json.loads(_plain(data.decode()).encode())
