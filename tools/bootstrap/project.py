"""Where things are in the checkout, and which Python it runs on."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VENV = ROOT / ".venv"
VERSION = (ROOT / ".python-version").read_text("utf-8-sig").strip()


def python_of(venv: Path) -> Path:
    return venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
