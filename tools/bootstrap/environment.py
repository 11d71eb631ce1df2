"""Keeps `.venv` in step with the checkout. A new one is built beside it, and takes its place only once it works."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bootstrap.console import SetupError, output_of, run, say
from bootstrap.failures import explained
from bootstrap.interpreter import project_python
from bootstrap.pip import make_venv, pip_install
from bootstrap.project import ROOT, VENV, VERSION, python_of
from bootstrap.systems import refuse_unsupported

NEW = ROOT / ".vnew"  # as long a name as .venv, so that it can be changed inside Windows' binary launchers
OLD = ROOT / ".vold"
EXTRAS = {"parakeet": "onnx_asr", "pocket": "pocket_tts"}  # with a package that shows that the user has added each


def bring_up_to_date(testing: bool) -> None:
    if _is_stamped("installed") and (_is_stamped("installed-test") or not testing):
        return
    with _one_at_a_time():
        if not _is_stamped("installed"):
            _rebuild(testing)
        elif testing and not _is_stamped("installed-test"):
            say("installing what the tests need (once)")
            _install(VENV, ["test"])
            _stamp(VENV, testing)


def can_run_talk() -> bool:
    """Whether the environment has the right Python, though its libraries may be behind."""
    with suppress(OSError):
        settings = (VENV / "pyvenv.cfg").read_text("utf-8", "replace")
        return python_of(VENV).exists() and bool(re.search(rf"(?m)^version = {re.escape(VERSION)}\.", settings))
    return False


def _fingerprint() -> str:
    return hashlib.sha256(bytes(ROOT) + VERSION.encode() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()


def _is_stamped(name: str) -> bool:
    stamp = VENV / name
    return python_of(VENV).exists() and stamp.exists() and stamp.read_text() == _fingerprint()


def _stamp(venv: Path, testing: bool) -> None:
    (venv / "installed").write_text(_fingerprint())
    if testing:
        (venv / "installed-test").write_text(_fingerprint())


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    with (ROOT / ".python-version").open("rb") as file:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # some network folders have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _rebuild(testing: bool) -> None:
    refuse_unsupported()
    python = project_python()
    if VENV.exists():
        say(f"building {VENV} anew on Python {VERSION}; the old one stays until the new one works")
    else:
        say(f"installing talk into {VENV} (once)")
    extras = [extra for extra, package in EXTRAS.items() if _has_package(package)]
    shutil.rmtree(NEW, ignore_errors=True)  # left by a run that was killed
    try:
        make_venv(python, NEW)
        _install(NEW, [*extras, "test"] if testing else extras)
        check = run(python_of(NEW), "-P", "-m", "talk.check_libraries")
        if not check.succeeded:
            raise explained("load talk's libraries", check.output)
        _stamp(NEW, testing)
        _move_into_place()
    finally:
        shutil.rmtree(NEW, ignore_errors=True)


def _has_package(name: str) -> bool:
    return any(any(VENV.glob(f"{folder}/site-packages/{name}")) for folder in ("lib/*", "Lib"))


def _install(venv: Path, extras: list[str]) -> None:
    target = f"{ROOT}[{','.join(extras)}]" if extras else ROOT
    pip_install(python_of(venv), "talk's libraries", "--editable", target)


def _move_into_place() -> None:
    """The path stays the same, so the hooks and the launchers in ~/.local/bin go on working."""
    _rename_in_scripts()
    if not os.path.lexists(VENV):
        NEW.rename(VENV)
        return
    output_of(python_of(NEW), "-P", "-m", "talk", "service", "stop")  # it runs on the files that are about to go
    shutil.rmtree(OLD, ignore_errors=True)
    try:
        VENV.rename(OLD)
    except PermissionError:  # Windows moves no folder that a program runs in
        raise SetupError(f"{VENV} is in use", "Close every running talk, and run this again.") from None
    try:
        NEW.rename(VENV)
    except BaseException:
        OLD.rename(VENV)
        raise
    if OLD.is_symlink():
        OLD.unlink()
    shutil.rmtree(OLD, ignore_errors=True)


def _rename_in_scripts() -> None:
    """Each launcher and activation script holds the environment's path."""
    building = os.fsencode(os.sep + NEW.name)
    final = os.fsencode(os.sep + VENV.name)
    for script in [NEW / "pyvenv.cfg", *python_of(NEW).parent.iterdir()]:
        if script.is_file() and not script.is_symlink():
            content = script.read_bytes()
            if building in content:
                script.write_bytes(content.replace(building, final))
