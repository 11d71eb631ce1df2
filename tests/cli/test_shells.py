"""Text stays text on its way through a shell and into talk."""

import json
import random
import re
import shutil
import string
import subprocess
import sys
from pathlib import Path

import pytest

SKILL = (Path(__file__).parents[2] / "skills/talk/SKILL.md").read_text("utf-8")
SHELLS = {
    "bash": ["--norc", "-c"],
    "zsh": ["-f", "-c"],
    "fish": ["--no-config", "-c"],
    "pwsh": ["-NoProfile", "-Command"],
}
FORBIDDEN = "'‘’‚‛\"\\"  # as the skill has it


@pytest.mark.parametrize("shell", SHELLS)
def test_the_skill_s_quoting_is_safe(shell, tmp_path, monkeypatch):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "talk").write_text('#!/bin/sh\nfor each; do last=$each; done; printf "%s\\n" "$last"\n')
    (tmp_path / "talk").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("HOME", str(tmp_path))
    examples = re.findall(r"^ *talk (?:speak|bus post) .*?'(.+)'", SKILL, re.MULTILINE)
    assert len(examples) >= 4
    dice = random.Random(1)
    allowed = [each for each in f"{string.punctuation}  aé“”—…" if each not in FORBIDDEN]
    texts = [*examples, "Run $(touch ran); `touch ran` & %PATH% ~ * !!"]
    texts += ["A " + "".join(dice.choices(allowed, k=30)) for _ in range(20)]
    script = "\n".join(f"talk speak --stay '{text}'" for text in texts)
    done = subprocess.run([program, *SHELLS[shell], script], capture_output=True, encoding="utf-8")
    assert (done.stdout.splitlines(), done.stderr, (tmp_path / "ran").exists()) == (texts, "", False)


def test_on_windows_no_argument_is_expanded(tmp_path, monkeypatch):
    """click goes by `os.name`, so it is given an `os` of its own."""
    as_windows = (
        "import os, types, click.core, talk.cli;"
        "click.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'});"
        "talk.cli.main()"
    )
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    texts = ["Set $OPENAI_API_KEY first.", "*", "~"]
    for text in texts:
        subprocess.run([sys.executable, "-c", as_windows, "bus", "post", text], check=True)
    assert [json.loads(path.read_bytes())["text"] for path in sorted(tmp_path.glob("bus/2*/*.json"))] == texts
