"""Keeps the sign of a removed line in a diff that has no fence, where `- old` looks just like a list item."""

import re

from talk.text.blocks import lines_of

REMOVED = "\N{MINUS SIGN} "  # takes the place of the "- ", and is said
MOST_HELD_CHARACTERS = 600  # a list is heard only after so much of it has been written, or all of it

_REMOVAL = re.compile(r"([ \t]{0,80})-[ \t]")
_DIFF_LINE = re.compile(r"([ \t]{0,80})(?:[+~]|\+\+\+|@@)\s")
_UNDECIDED = re.compile(r"[ \t]{0,80}(?:-|~|\+{1,3}|@{1,2})?")  # more of the line may make it one of those two


class WithRemovalsMarked:
    """Filters a stream of text. What comes out does not depend on how the text was chunked.

    A line that starts with "- " is a removal if it is in a run of such lines next to one that only a diff has, such as
    "+ new", and is indented like that one. So a run is held back until the line after it begins.
    """

    def __init__(self) -> None:
        self._line_start = ""  # of a line whose kind is not yet known
        self._is_kind_known = False
        self._diff_indent: str | None = None  # of the marks, while inside a diff
        self._held = ""  # a run of lines that may be removals or a list
        self._in_long_list = False  # a run that was too long to hold

    def feed(self, chunk: str) -> str:
        """Returns as much of the text as can be passed on now."""
        return "".join(map(self._filter, lines_of(chunk)))

    def finish(self) -> str:
        """Returns what was held back, at the end of the stream."""
        rest = self._release() + self._line_start
        self._line_start = ""
        return rest

    def _filter(self, part: str) -> str:
        """Returns what is passed on for a line, or for part of one."""
        if self._is_kind_known:
            passed = self._hold(part) if self._held else part
        else:
            start = self._line_start + part
            if _UNDECIDED.fullmatch(start):
                self._line_start = start
                return ""
            self._line_start = ""
            passed = self._begin_line(start)
        self._is_kind_known = not part.endswith("\n")
        return passed

    def _begin_line(self, start: str) -> str:
        if removal := _REMOVAL.match(start):
            if removal[1] == self._diff_indent:
                return self._release() + self._marked(start)
            return start if self._in_long_list else self._hold(start)
        self._in_long_list = False
        if diff_line := _DIFF_LINE.match(start):
            self._diff_indent = diff_line[1]
            return self._marked(self._release()) + start
        if not start.startswith((" ", "\t")):  # a line of context does not end a diff
            self._diff_indent = None
        return self._release() + start

    def _marked(self, lines: str) -> str:
        return re.sub(rf"(?m)^{self._diff_indent}-[ \t]", REMOVED, lines)

    def _hold(self, part: str) -> str:
        """Holds more of a run back. Returns all of it, as a list, once it is too long for that."""
        self._held += part
        self._in_long_list = len(self._held) > MOST_HELD_CHARACTERS
        return self._release() if self._in_long_list else ""

    def _release(self) -> str:
        held = self._held
        self._held = ""
        return held
