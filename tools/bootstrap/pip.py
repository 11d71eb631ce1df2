"""Making a virtual environment, and installing into one."""

from __future__ import annotations

import tempfile
from pathlib import Path

from bootstrap.console import SetupError, run
from bootstrap.failures import explained
from bootstrap.project import VERSION, python_of


def make_venv(python: Path, folder: Path) -> Path:
    """Returns the environment's own Python."""
    result = run(python, "-m", "venv", "--prompt", "talk", folder)
    if not result.succeeded and "ensurepip is not" in result.output:
        remedy = f"On Debian or Ubuntu, run `sudo apt install python3-venv`. Or install Python {VERSION} yourself."
        raise SetupError(f"{python} has neither pip nor venv", remedy)
    if not result.succeeded:
        raise explained(f"make an environment in {folder}", result.output)
    return python_of(folder)


def pip_install(python: Path, what: str, *arguments: str | Path) -> None:
    """Wheels only: where one is missing, pip would compile for minutes and then blame the compiler."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "pip.log")  # only there does pip say why it passed over an index
        options = ("--only-binary", ":all:", "--disable-pip-version-check", "--no-input", "--log", log)
        result = run(python, "-m", "pip", "install", *options, *arguments)
        if not result.succeeded:
            logged = log.read_text("utf-8", "replace") if log.exists() else ""
            raise explained(f"install {what}", result.output, log=logged)
