"""JSON, and OpenCode's JSON with comments. tree-sitter says where each value lies in the text."""

import json
import re
from collections.abc import Iterator
from typing import Any

import tree_sitter_json
from tree_sitter import Language, Node, Parser

from talk.hosts.document import Document, Where, line_ending

JSON = Language(tree_sitter_json.language())

Splice = tuple[int, int, bytes]


class JsonDocument(Document):
    def _parse(self, data: bytes) -> Any:
        value = json.loads(data)
        if b"\0" in data:  # Python reads UTF-16 too, but the hosts do not
            raise UnicodeError
        return value

    def _added(self, where: Where, key: str | None, value: Any) -> bytes:
        container = self._node(where)
        members, last, closer = _members(container), container.children[-2], container.children[-1]
        newline, outer = line_ending(self.data), self._indent_at(container)
        if members and members[0].start_point.row == closer.start_point.row:
            lead, text = " ", json.dumps(value, ensure_ascii=False)
        else:
            indented = re.search(rb'\n([ \t]+)"', self.data)
            step = indented[1].decode() if indented else "  "
            lead = newline + (self._indent_at(members[-1]) if members else outer + step)
            text = json.dumps(value, ensure_ascii=False, indent=step).replace("\n", lead)
        text = lead + (text if key is None else f"{json.dumps(key)}: {text}")
        if len(container.children) == 2:
            return _spliced(self.data, (last.end_byte, closer.start_byte, (text + newline + outer).encode()))
        if members and _comma_beside(members[-1], forwards=True):
            return _spliced(self.data, (last.end_byte, last.end_byte, f"{text},".encode()))
        comma = [(member.end_byte, member.end_byte, b",") for member in members[-1:]]
        end = self._end(last)
        return _spliced(self.data, *comma, (end, end, text.encode()))

    def _removed(self, where: Where, key: str | int) -> bytes:
        container = self._node(where)
        member = _members(container)[key] if isinstance(key, int) else self._pair(container, key)
        if len(container.children) == 3:
            return _spliced(self.data, (container.start_byte + 1, container.end_byte - 1, b""))
        comma = _comma_beside(member, forwards=True) or _comma_beside(member, forwards=False)
        start = self._end(member.prev_sibling or member)
        return _spliced(
            self.data, (start, member.end_byte, b""), *([(comma.start_byte, comma.end_byte, b"")] if comma else [])
        )

    def _replaced(self, where: Where, value: Any) -> bytes:
        node = self._node(where)
        return _spliced(self.data, (node.start_byte, node.end_byte, json.dumps(value, ensure_ascii=False).encode()))

    def _node(self, where: Where) -> Node:
        node = next((each for each in Parser(JSON).parse(self.data).root_node.children if each.type == "object"), None)
        for key in where:
            node = node and self._pair(node, key).child_by_field_name("value")
        if node is None:
            raise self._too_unusual()
        return node

    def _pair(self, container: Node, key: str) -> Node:
        for pair in reversed(_members(container)):  # of two with one key, the later counts
            if pair.type == "pair" and json.loads(pair.children[0].text or b"null") == key:
                return pair
        raise self._too_unusual()

    def _indent_at(self, node: Node) -> str:
        line = self.data[self.data.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
        return line[: len(line) - len(line.lstrip())].decode()

    def _end(self, node: Node) -> int:
        """A line comment's node takes in the carriage return after it."""
        return len(self.data[: node.end_byte].rstrip(b"\r"))


class JsoncDocument(JsonDocument):
    def _parse(self, data: bytes) -> Any:
        extras = _extras(Parser(JSON).parse(data).root_node)
        # Their line breaks stay, so that an error names the right line.
        blanks = [(node.start_byte, node.end_byte, re.sub(rb"[^\n]", b" ", node.text or b"")) for node in extras]
        return super()._parse(_spliced(data, *blanks))


def _extras(node: Node) -> Iterator[Node]:
    """Comments, and trailing commas, which the grammar marks as errors."""
    code = [child for child in node.children if child.type != "comment"]
    for child in node.children:
        if child.type == "comment" or (child.is_error and child.text == b"," and child in code[2:][-2:-1]):
            yield child
        else:
            yield from _extras(child)


def _members(container: Node) -> list[Node]:
    return [child for child in container.named_children if child.type != "comment" and not child.is_error]


def _comma_beside(member: Node, forwards: bool) -> Node | None:
    node: Node | None = member
    while node := node and (node.next_sibling if forwards else node.prev_sibling):
        if node.type != "comment":
            return node if node.text == b"," else None
    return None


def _spliced(data: bytes, *splices: Splice) -> bytes:
    """Two at the same place come out in the order given."""
    for start, end, text in sorted(splices, key=lambda splice: splice[0])[::-1]:
        data = data[:start] + text + data[end:]
    return data
