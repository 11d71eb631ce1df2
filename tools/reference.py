"""Writes the pages of the manual that are made from the code. A test fails while one of them is stale."""

from collections.abc import Callable
from pathlib import Path

from pages import commands, installed_files, limits, phrases, spoken_text

DOCS = Path(__file__).parent.parent / "docs"
PAGES: dict[str, Callable[[], str]] = {
    "reference.md": commands.page,
    "phrases.md": phrases.page,
    "limits.md": limits.page,
    "installed-files.md": installed_files.page,
    "spoken-text.md": spoken_text.page,
}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), "utf-8")
