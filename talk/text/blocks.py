"""Takes reasoning and code blocks out of a stream of Markdown, as they are not read aloud, and rewrites its tables."""

import re

from talk.text.escapes import WithoutEscapes
from talk.text.tables import TABLE, TableReader
from talk.text.thinking import WithoutThinking

# Each of these placeholders stands on a line of its own, for what was taken out.
CODE = "```"  # the code's language may follow
REST_LEFT_OUT = "|…|"  # the rest of a long row, or of a text after a reasoning tag that was never closed

HEAD_CHARACTERS = 400  # at the start of a line, which decide what it is; a table's row is read only so far
LANGUAGE_CHARACTERS = 20  # kept of the name of a code block's language

_MARGIN = r"[ \t>]*+(?:(?:[-*+]|\d{1,3}[.)]) ++)?"
_FENCE = re.compile(rf"{_MARGIN}(`{{3,}}+(?!.*`)|~{{3,}}+(?!.*~))\s*([\w+#]*)")
_ROW = re.compile(r"[ \t>]*+(?:\|.*\||(?=.*\|)(?=.*--)[-:| \t]+)\s*")
_LIST = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])\s")
# Every start of a fence or a row matches this. Any other line is passed on as it comes.
_UNDECIDED = re.compile(
    rf"[ \t>]*+(?:\|.*|[-:| \t\r]*|[*+]|\d{{1,3}}[.)]?)|{_MARGIN}(?:`{{0,2}}|~{{0,2}}|```+[^`]*|~~~+[^~]*)"
)


class WithoutBlocks:
    """Filters a stream of Markdown. What comes out does not depend on how the text was chunked."""

    def __init__(self) -> None:
        self._escapes = WithoutEscapes()
        self._thinking = WithoutThinking()
        self._held = ""  # the start of a line whose kind is not yet known
        self._is_prose: bool | None = None  # of the current line, once that is known
        self._fence = ""  # the marks that opened the fenced code block, while inside one
        self._began_in_code = False  # of the current line. There a reasoning tag is only text
        self._block = ""  # the table or indented code that the last line was in
        self._table: TableReader | None = None  # while inside one
        self._was_paragraph = False  # the latest line of prose was neither a list item nor indented
        self._ended_on_colon = False  # of the latest line of prose
        self._after_blank = False
        self._has_text = False

    def feed(self, chunk: str) -> str:
        """Returns as much of the text as is now known to be read aloud."""
        return self._read(self._escapes.feed(chunk))

    def finish(self) -> str:
        """Returns what was held back, at the end of the stream."""
        rest = self._read(self._escapes.finish())
        for line in lines_of(f"{self._thinking.finish()}\n"):
            rest += self._filter(line)
        rest += self._end_table()
        # With nothing before it there are no words at all, which the caller reports.
        if self._thinking.takes_the_rest and self._has_text:
            rest += f"{REST_LEFT_OUT}\n"
        self._has_text = False
        return rest

    def _read(self, text: str) -> str:
        kept: list[str] = []
        for part in lines_of(text):
            passed = part if self._began_in_code else self._thinking.feed(part)
            kept += map(self._filter, lines_of(passed))
            if part.endswith("\n"):
                self._began_in_code = bool(self._fence)
        return "".join(kept)

    def _filter(self, part: str) -> str:
        """Returns what is kept of a line, or of part of one. `part` holds no line break but at its end."""
        ends_line = part.endswith("\n")
        kept = ""
        if self._is_prose is None:
            part = self._held + part
            head = part[:HEAD_CHARACTERS].removesuffix("\n")
            can_decide = ends_line or len(head) == HEAD_CHARACTERS or self._is_plainly_prose(head)
            if not can_decide:
                self._held = part
                return ""
            self._held = ""
            kept = self._begin_line(head)
        if self._is_prose:
            kept += part
            if visible := part.rstrip():
                self._ended_on_colon = visible.endswith(":")
        if ends_line:
            self._is_prose = None
        if kept.strip():
            self._has_text = True
        return kept

    def _begin_line(self, head: str) -> str:
        """Decides whether the line is prose. Returns what is said in its place if it is not, and the end of a table."""
        placeholder = self._placeholder_for(head)
        self._is_prose = placeholder is None
        self._after_blank = not head.strip()
        if self._is_prose and head.strip():
            self._was_paragraph = not (_LIST.match(head) or head[0].isspace())
        announcement = f"{placeholder}\n" if placeholder else ""
        if self._block != TABLE:
            return self._end_table() + announcement
        self._table = self._table or TableReader()
        is_cut_short = len(head) == HEAD_CHARACTERS
        return announcement + self._table.feed(head, is_cut_short) + (f"{REST_LEFT_OUT}\n" if is_cut_short else "")

    def _end_table(self) -> str:
        rest = self._table.finish() if self._table else ""
        self._table = None
        return rest

    def _is_plainly_prose(self, head: str) -> bool:
        """Returns whether a line that starts so is prose, however it goes on."""
        return not (self._fence or self._block or _UNDECIDED.fullmatch(head) or self._may_be_code(head))

    def _may_be_code(self, head: str) -> bool:
        """Returns whether the line may be indented code.

        Indenting alone says little: it takes a paragraph that ends on a colon, and then a blank line.
        """
        is_announced = self._was_paragraph and self._ended_on_colon and self._after_blank
        return (is_announced or self._block == CODE) and head.startswith(("    ", "\t"))

    def _placeholder_for(self, head: str) -> str | None:
        """Returns the placeholder of the block that the line opens, "" if it is inside one, or None for prose."""
        if self._fence:
            if re.fullmatch(rf"[ \t>]*{self._fence}+\s*", head):
                self._fence = ""
            return ""
        if fence := _FENCE.match(head):
            self._fence = fence[1]
            self._block = ""
            self._was_paragraph = False
            return CODE + fence[2][:LANGUAGE_CHARACTERS]
        previous = self._block
        self._block = self._unfenced_block(head)
        if not self._block:
            return None
        return "" if self._block == previous else self._block

    def _unfenced_block(self, head: str) -> str:
        """Returns `TABLE` for a table's row, `CODE` for indented code, or "" for any other line."""
        if self._is_row(head):
            return TABLE
        if not head.strip():  # a blank line does not end indented code
            return CODE if self._block == CODE else ""
        if self._may_be_code(head) and not _LIST.match(head):
            return CODE
        return ""

    def _is_row(self, head: str) -> bool:
        if "|" not in head:
            return False
        if self._block == TABLE:
            return True
        if len(head) == HEAD_CHARACTERS:
            head += "|"  # the row's own last bar has been cut off
        return bool(_ROW.fullmatch(head))


def lines_of(text: str) -> list[str]:
    """Cuts the text after each line break."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)
