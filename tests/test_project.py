"""The things around the code: what is generated, what is shipped, and what a light command may import."""

import subprocess
import sys
from pathlib import Path

import reference

ROOT = Path(__file__).parent.parent


def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run `python tools/reference.py`"


def test_help_imports_nothing_heavy():
    code = "import sys, talk.cli; print(*{'numpy', 'onnxruntime', 'openai', 'rich', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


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
