"""The manual says what the code does."""

import ast
import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "bus/README.md", *ROOT.glob("docs/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", page.read_text("utf-8"))
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            assert not anchor or anchor in anchors(target), (page.name, file, anchor)


def test_the_messages_that_troubleshooting_quotes_are_in_the_code():
    nodes = (node for path in ROOT.glob("talk/**/*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    strings = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    quoted = re.findall(r'"([^"]+)"', (ROOT / "docs/troubleshooting.md").read_text("utf-8"))
    assert quoted
    assert [part for each in quoted for part in each.split("…") if part not in strings] == []


def test_every_library_has_its_licence_listed():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    page = (ROOT / "docs/licences.md").read_text("utf-8")
    assert [each for each in required if f"`{re.split('[<>=]', each)[0]}`" not in page] == []
