"""The manual says what the code does."""

import ast
import re
import sys
import tomllib
from functools import cache
from pathlib import Path

import pytest
import reference
from pages.commands import OUTCOMES

from talk import __version__
from talk.agents.outcome import Outcome, advice

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "bus/README.md", *ROOT.glob("docs/*.md")]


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


@cache
def strings_in_the_code():
    nodes = (node for path in ROOT.glob("talk/**/*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    return "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))


@pytest.mark.parametrize("name", reference.PAGES)
def test_a_generated_page_is_current(name):
    if name == "installed-files.md" and sys.platform != "linux":
        pytest.skip("the page has Linux's paths")
    assert (ROOT / "docs" / name).read_text("utf-8") == reference.PAGES[name](), "run `python tools/reference.py`"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_pages_that_the_code_names_exist():
    sources = "\n".join(path.read_text("utf-8") for path in (*ROOT.glob("talk/**/*.py"), *ROOT.glob("tools/**/*.py")))
    named = re.findall(r"\bdocs/[\w-]+\.md", sources)
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_files_that_the_architecture_page_names_exist():
    named = re.findall(r"`([\w/]*/[\w.]*)`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    assert named
    assert [name for name in named if not ((ROOT / name).exists() or (ROOT / "talk" / name).exists())] == []


def test_the_messages_that_troubleshooting_quotes_are_in_the_code():
    quoted = re.findall(r'"([^"]+)"', (ROOT / "docs/troubleshooting.md").read_text("utf-8"))
    assert quoted
    assert [part for each in quoted for part in each.split("…") if part not in strings_in_the_code()] == []


def test_the_skill_covers_every_outcome_and_names_only_real_lines():
    first_cells = re.findall(r"^\| (`.*?) \|", (ROOT / "skills/talk/SKILL.md").read_text("utf-8"), re.MULTILINE)
    covered = tuple(quoted.rstrip(' "…') for cell in first_cells for quoted in re.findall(r"`([^`]+)`", cell))
    lines = [line for outcome in OUTCOMES for line in advice(outcome)]
    assert [line for line in lines if not line.startswith(covered)] == []
    known = "\n".join([*lines, strings_in_the_code()])
    assert [start for start in covered if start not in known] == []


def test_the_outcomes_in_the_reference_show_every_field_that_has_a_line():
    usual = Outcome("")._asdict()
    shown = {name for outcome in OUTCOMES for name, value in outcome._asdict().items() if value != usual[name]}
    assert set(usual) - shown == {"gaps", "segments", "denial"}


def test_the_changelog_opens_with_this_version():
    assert re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)[1] == __version__


def test_every_library_has_its_licence_listed():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    page = (ROOT / "docs/licences.md").read_text("utf-8")
    assert [each for each in required if f"`{re.split('[<>=]', each)[0]}`" not in page] == []
