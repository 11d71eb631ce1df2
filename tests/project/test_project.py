"""The things around the code: what is generated, what is shipped, and what a light command may import."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_imports_point_the_way_that_the_architecture_page_says():
    allowed, page = {}, (ROOT / "docs/architecture.md").read_text("utf-8")
    for folder, named in re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", page, re.MULTILINE):
        allowed[folder] = set(allowed) if "all above" in named else set(re.findall(r"`(\w+)`", named))
        assert allowed[folder] <= set(allowed) - {folder}, f"{folder} imports a folder below it"
    assert {path.parent.name for path in ROOT.glob("talk/*/__init__.py")} == {*allowed, "settings"}
    for path in set(ROOT.glob("talk/**/*.py")) - {ROOT / "talk/__main__.py"}:
        own = path.relative_to(ROOT).parts[1]
        nodes = ast.walk(ast.parse(path.read_bytes()))
        imports = (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
        names = (f"{getattr(node, 'module', '')}.{each.name}".strip(".") for node in imports for each in node.names)
        used = {name.split(".")[1] for name in names if name.startswith("talk.")} & set(allowed)
        assert used <= {own, *allowed.get(own, {"text"})}, path


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("arch", "archive archive-merge"),
        ("bus p", "post"),
        ("listen --pace p", "patient"),
        ("speak --voi", "--voice"),
        ("listen --file not", "notes.wav"),
    ],
)
def test_bash_completes_commands_flags_choices_and_files(tmp_path, typed, offered):
    (tmp_path / "notes.wav").touch()
    (launcher := tmp_path / "talk").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m talk "$@"\n')
    launcher.chmod(0o755)
    script = f"""eval "$(_TALK_COMPLETE=bash_source ./talk)"
        compopt() {{ COMPREPLY=($(compgen -f -- "${{COMP_WORDS[-1]}}")); }}  # as readline does for `-o default`
        COMP_WORDS=(talk {typed}) COMP_CWORD={len(typed.split())}; _talk_completion ./talk; echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == offered


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "talk", *arguments]
    report = subprocess.run(command, text=True, capture_output=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "click" in imported
    return imported


def test_help_imports_nothing_heavy():
    assert not imports_of("--help") & {"numpy", "onnxruntime", "openai", "rich", "yaml"}


def test_the_list_of_models_imports_no_engine():
    assert not imports_of("models", "list") & {"numpy", "onnxruntime", "openai"}


def test_the_wheel_runs_outside_the_checkout(tmp_path, prepared, chat):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target", "site"]
    subprocess.run([*install, next(tmp_path.glob("*.whl"))], check=True)
    assert {path.stem for path in (tmp_path / "site/bin").iterdir()} == {"talk", "talk-voice"}
    code = "import talk.cli; print(talk.__file__); talk.cli.main()"
    command = [sys.executable, "-c", code, "loop", "--sim", "--chat-url", chat.url]
    out = subprocess.check_output(command, cwd=tmp_path / "site", text=True)
    assert out.startswith(str(tmp_path / "site"))
    assert "It runs once." in out
