"""Finds an installed Python of the project's version, or else downloads one into the checkout."""

from __future__ import annotations

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from bootstrap.console import SetupError, output_of, run, say
from bootstrap.failures import explained
from bootstrap.pip import make_venv, pip_install
from bootstrap.project import ROOT, VERSION

DOWNLOADED = ROOT / ".python"
EXECUTABLE = "python.exe" if sys.platform == "win32" else "bin/python3"
# The libraries have no build for a Python that is free-threaded, 32-bit, or for Intel Macs. Debian's lacks ensurepip
# until python3-venv is installed.
PROBE = f"""
import ensurepip, json, platform, sys, sysconfig
assert platform.python_implementation() == "CPython" and "%d.%d" % sys.version_info[:2] == "{VERSION}"
assert sys.maxsize > 2**32 and not sysconfig.get_config_var("Py_GIL_DISABLED")
assert sys.platform != "darwin" or platform.machine() == "arm64"
print(json.dumps(sys.executable if sys.prefix == sys.base_prefix else sys._base_executable))
"""


def project_python() -> Path:
    python = _first_usable(_installed()) or _download()
    if not python:
        raise SetupError(f"the Python in {DOWNLOADED} does not start", f"Install Python {VERSION}, and run this again.")
    return python


def _first_usable(candidates: Iterator[str | Path]) -> Path | None:
    for candidate in candidates:
        if answer := output_of(candidate, "-I", "-c", PROBE):
            return Path(json.loads(answer.splitlines()[-1]))
    return None


def _installed() -> Iterator[str | Path]:
    if chosen := os.environ.get("PYTHON"):
        yield chosen
    yield sys.executable
    ending = ".exe" if sys.platform == "win32" else ""
    for name in (f"python{VERSION}", "python3", "python"):
        on_path = (Path(folder, name + ending) for folder in os.get_exec_path() if folder)
        yield from filter(os.path.lexists, on_path)
    # Lines such as ` -V:3.14 *    C:\Python314\python.exe`.
    yield from re.findall(rf"(?m)^\s*-\S*{re.escape(VERSION)}\S*[\s*]+(.+?)\s*$", output_of("py", "-0p"))
    pyenv = Path(os.environ.get("PYENV_ROOT") or output_of("pyenv", "root") or Path.home() / ".pyenv")
    for versions in (pyenv / "versions", pyenv / "pyenv-win/versions"):
        yield from sorted(versions.glob(f"{VERSION}*/{EXECUTABLE}"), reverse=True)
    if found := output_of("uv", "python", "find", "--system", "--no-project", VERSION):
        yield found
    yield from _downloaded()


def _downloaded() -> Iterator[Path]:
    yield from sorted(DOWNLOADED.glob(f"cpython-{VERSION}.*/{EXECUTABLE}"), reverse=True)


def _download() -> Path | None:
    say(
        f"talk needs Python {VERSION}, which is not installed. Downloading it with uv (about 60 MB in all) into "
        f"{DOWNLOADED}, for talk alone."
    )
    DOWNLOADED.mkdir(exist_ok=True)
    # Not in the system's temporary folder, from which programs may not be allowed to run.
    with tempfile.TemporaryDirectory(prefix="uv-", dir=DOWNLOADED) as folder:
        uv = _install_uv(Path(folder))
        # Otherwise uv would leave a `python3.14` and a lock file in ~/.local, and an entry in Windows' registry.
        contained = ("--install-dir", DOWNLOADED, "--no-bin", "--no-registry", "--no-cache")
        wanted = f"cpython-{VERSION}-macos-aarch64" if sys.platform == "darwin" else VERSION
        result = run(uv, "python", "install", *contained, "--system-certs", wanted, UV_CREDENTIALS_DIR=folder)
        if not result.succeeded:
            other_way = f"Or install Python {VERSION} yourself, or name a mirror in UV_PYTHON_INSTALL_MIRROR."
            raise explained(f"download Python {VERSION}", result.output, other_way)
    return _first_usable(_downloaded())


def _install_uv(folder: Path) -> Path:
    python = Path(sys.executable) if find_spec("pip") else make_venv(Path(sys.executable), folder / "venv")
    pip_install(python, "uv", "--target", folder / "uv", "uv>=0.14.0")
    return next((folder / "uv").glob("*/uv.exe" if sys.platform == "win32" else "bin/uv"))
