"""Takes out of a stream of Markdown what spans lines and is not read aloud: reasoning, code blocks and tables."""

import re

from talk.text.escapes import WithoutEscapes
from talk.text.thinking import WithoutThinking

TABLE, CODE = "|-|", "```"  # each stands on a line of its own for a block; the code's language may follow
UNCLOSED = "|…|"  # stands for the rest of a text that a tag has taken
HEAD = 400  # characters of a line that decide what it is

_MARGIN = r"[ \t>]*+(?:(?:[-*+]|\d{1,3}[.)]) ++)?"
_FENCE = re.compile(rf"{_MARGIN}(`{{3,}}+(?!.*`)|~{{3,}}+(?!.*~))\s*([\w+#]*)")
_ROW = re.compile(r"[ \t>]*+(?:\|.*\||(?=.*\|)(?=.*--)[-:| \t]+)\s*")
_LIST = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])\s")
# Every start of a fence or a row matches this. Any other line is passed on as it comes.
_UNDECIDED = re.compile(
    rf"[ \t>]*+(?:\|.*|[-:| \t\r]*|[*+]|\d{{1,3}}[.)]?)|{_MARGIN}(?:`{{0,2}}|~{{0,2}}|```+[^`]*|~~~+[^~]*)"
)


class WithoutBlocks:
    """What comes out does not depend on how the text was chunked."""

    def __init__(self) -> None:
        self._escapes, self._thinking = WithoutEscapes(), WithoutThinking()
        self._head = ""
        self._passes: bool | None = None  # whether this line is prose, once that is known
        self._fence = ""
        self._block = ""  # the table or indented code that the last line was in
        self._prose = ""  # the latest line of it, cut to its two ends
        self._after_blank = False
        self._has_text = False

    def feed(self, chunk: str) -> str:
        return self._read(self._escapes.feed(chunk))

    def finish(self) -> str:
        last = self._read(self._escapes.finish())
        last += "".join(map(self._take, _lines(f"{self._thinking.finish()}\n")))
        # With nothing before it there are no words at all, which the caller reports.
        if self._thinking.takes_the_rest and self._has_text:
            last += f"{UNCLOSED}\n"
        self._has_text = False
        return last

    def _read(self, text: str) -> str:
        return "".join(self._take(part if self._fence else self._thinking.feed(part)) for part in _lines(text))

    def _take(self, part: str) -> str:
        """`part` holds no line break but at its end."""
        ends, kept = part.endswith("\n"), ""
        if self._passes is None:
            part, head = self._head + part, (self._head + part[:HEAD])[:HEAD].removesuffix("\n")
            if not (ends or len(head) == HEAD or self._is_plainly_prose(head)):
                self._head = part
                return ""
            block = self._block_for(head, is_cut=len(head) == HEAD)
            self._head, self._passes, kept = "", block is None, f"{block}\n" if block else ""
            self._after_blank = not head.strip()
            if self._passes and head.strip():
                self._prose = "-" if _LIST.match(head) or head[0].isspace() else "p"
        if self._passes:
            kept += part
            self._prose = self._prose[:1] + (part.rstrip()[-1:] or self._prose[1:])
        if ends:
            self._passes = None
        self._has_text = self._has_text or bool(kept.strip())
        return kept

    def _is_plainly_prose(self, head: str) -> bool:
        return not (self._fence or self._block or _UNDECIDED.fullmatch(head) or self._may_be_code(head))

    def _may_be_code(self, head: str) -> bool:
        """Indenting alone says little: it takes a paragraph that ends on a colon, and then a blank line."""
        is_announced = self._block == CODE or (self._after_blank and self._prose == "p:")
        return is_announced and head.startswith(("    ", "\t"))

    def _block_for(self, head: str, is_cut: bool) -> str | None:
        """None for prose. Else what stands for the block that the line opens, or nothing if it is inside one."""
        if self._fence:
            if re.fullmatch(rf"[ \t>]*{self._fence}+\s*", head):
                self._fence = ""
            return ""
        if fence := _FENCE.match(head):
            self._fence, self._block, self._prose = fence[1], "", ""
            return CODE + fence[2][:20]
        before = self._block
        if _ROW.fullmatch(head + "|" * (is_cut and "|" in head)) or (before == TABLE and "|" in head):
            self._block = TABLE
        elif not (before == CODE and not head.strip()):
            self._block = CODE if self._may_be_code(head) and head.strip() and not _LIST.match(head) else ""
        return None if not self._block else "" if before == self._block else self._block


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)
