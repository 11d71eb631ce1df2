"""Turns a Markdown table into a sentence for each row, as its rows arrive."""

import re
import unicodedata

from talk.text.markup import escaped_in_line
from talk.text.status_marks import CROSSES, NO, TICKS, WARNINGS, YES, is_status_mark, names_a_check

# Each of these placeholders stands on a line of its own.
TABLE = "|-|"
ROWS_LEFT_OUT = "|+|"  # their count follows

MOST_ROWS = 8  # that are read whatever they hold
MOST_ROWS_WITH_FAILURES = 20  # a row that reports a failure is read up to here
MOST_PLAIN_COLUMNS = 2  # in a table whose cells are clear without their headings

_DELIMITER = r"[-:| \t>\r]*"
_BAR = r"(?<!\\)\|"
_EMPTY_CELLS = ("", "-", "–", "—")
_FAILURE = rf"[{CROSSES}{WARNINGS}🔴]|(?i:\b(?<!\b0 )(?<!no )(?:fail|error))"
_HEADINGS_UNSAID = ("status", "result", "description", "notes", "note", "details")


class TableReader:
    """Reads one table. Each method returns whole lines of Markdown, or ""."""

    def __init__(self) -> None:
        self._first_row: list[str] | None = None  # held until the next line shows whether it is the heading
        self._headings: list[str] = []
        self._lines_seen = 0
        self._rows_read = 0
        self._rows_left_out = 0

    def feed(self, line: str, is_cut_short: bool) -> str:
        """Takes the table's next line, and returns the sentences that are now due.

        A line that is cut short is not held, so that the caller can say at once that its rest is left out.
        """
        self._lines_seen += 1
        if "-" in line and re.fullmatch(_DELIMITER, line):
            return self._take_headings()
        cells = _cells(line)
        if self._lines_seen == 1 and not is_cut_short:
            self._first_row = cells
            return ""
        return self._release_first_row() + self._row(cells)

    def finish(self) -> str:
        rest = self._release_first_row()
        if not self._rows_read and len(self._headings) > MOST_PLAIN_COLUMNS:
            rest += _sentence(self._headings)
        return f"{rest}{ROWS_LEFT_OUT}{self._rows_left_out}\n" if self._rows_left_out else rest

    def _take_headings(self) -> str:
        if self._first_row is None:
            return ""
        self._headings = ["" if cell == "#" else cell for cell in self._first_row]
        self._first_row = None
        return _sentence(self._headings) if len(self._headings) <= MOST_PLAIN_COLUMNS else ""

    def _release_first_row(self) -> str:
        cells = self._first_row
        self._first_row = None
        return "" if cells is None else self._row(cells)

    def _row(self, cells: list[str]) -> str:
        most_rows = MOST_ROWS_WITH_FAILURES if re.search(_FAILURE, " ".join(cells)) else MOST_ROWS
        if self._rows_read >= most_rows:
            self._rows_left_out += 1
            return ""
        self._rows_read += 1
        has_results = not self._headings or names_a_check(" ".join([*self._headings, cells[0]]))
        said = [self._cell(column, cell, has_results) for column, cell in enumerate(cells)]
        subject, *rest = said
        if subject and any(rest):
            return _sentence([f"{subject.rstrip(':')}: {', '.join(filter(None, rest))}"])
        return _sentence(said)

    def _cell(self, column: int, cell: str, has_results: bool) -> str:
        """Returns the cell with its heading, where the listener needs that."""
        if cell in _EMPTY_CELLS:
            return ""
        value = _with_lone_picture_said(cell, has_results)
        if len(self._headings) <= MOST_PLAIN_COLUMNS or column >= len(self._headings):
            return value
        heading = self._headings[column]
        is_known_subject = column == 0 and self._rows_read > 1 and not cell[0].isdigit()
        is_clear = is_known_subject or heading.lower() in _HEADINGS_UNSAID
        return value if is_clear else f"{heading} {value}".strip()


def _cells(line: str) -> list[str]:
    inner = line.strip().lstrip("> \t").removeprefix("|")
    cells = [cell.strip().replace("\\|", "|") for cell in re.split(_BAR, inner)]
    return cells[:-1] if len(cells) > 1 and not cells[-1] else cells


def _with_lone_picture_said(cell: str, has_results: bool) -> str:
    """Names a picture that is all of its cell. Among features, and not results, a tick is yes and a cross no."""
    mark = cell.removesuffix("\N{VARIATION SELECTOR-16}")
    if len(mark) != 1 or unicodedata.category(mark) != "So":
        return cell
    if mark in TICKS + CROSSES and not has_results:
        return YES if mark in TICKS else NO
    return cell if is_status_mark(mark) else unicodedata.name(mark).lower()


def _sentence(parts: list[str]) -> str:
    text = ", ".join(filter(None, parts))
    if not text:
        return ""
    ending = "" if text.endswith((".", "!", "?")) else "."
    return f"{escaped_in_line(text)}{ending}\n"
