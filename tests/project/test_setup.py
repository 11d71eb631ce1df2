"""setup.sh and setup.ps1, started by a user who has another Python than the project's."""

import json
import re
import shlex
import shutil
import sys
import tomllib

import pytest

from tests.models.test_downloads import on_disk
from tests.support.checkout import PROJECT_PYTHON, ROOT, VERSION, Checkout, Mirror, other_python

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not other_python(), reason="it needs a second Python")

PRINT_PYTHON = "import sys; sys.path[:0] = ['tools']; from bootstrap import interpreter as i; print(i.project_python())"


@pytest.fixture
def mirror(tmp_path):
    with Mirror(tmp_path / "mirror") as server:
        yield server
        server.shutdown()


@pytest.fixture
def checkout(tmp_path, mirror):
    return Checkout(tmp_path, mirror)


def ran(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def error(result):
    assert (result.returncode, result.stdout) == (1, "")
    assert all(line.startswith("[talk] ") for line in result.stderr.splitlines()), result.stderr
    return result.stderr.splitlines()[-1]


def test_every_file_that_names_the_python_agrees():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    assert project["project"]["requires-python"].startswith(f">={VERSION},")
    assert project["tool"]["mypy"]["python_version"] == VERSION
    assert project["tool"]["ruff"]["target-version"] == "py" + VERSION.replace(".", "")
    assert f"needs Python {VERSION}." in (ROOT / "talk/__init__.py").read_text("utf-8")


def test_with_no_python_of_the_version_one_is_downloaded_and_the_home_is_left_alone(checkout, mirror):
    mirror.offer_uv()
    mirror.offer_python(with_archive=False)
    refused = error(checkout.setup("status"))
    assert f"cannot download Python {VERSION}: the server answered HTTP 404" in refused

    mirror.offer_python()
    first = checkout.setup("speak", "It is $HOME.")
    assert f"needs Python {VERSION}, which is not installed. Downloading it" in first.stderr
    assert (ran(first)["python"], ran(first)["arguments"]) == (VERSION, ["speak", "It is $HOME."])
    assert ran(first)["base"].startswith(str(checkout.root / ".python"))
    assert list(checkout.home.iterdir()) == []

    mirror.asked.clear()
    again = checkout.setup()
    assert (ran(again)["arguments"], again.stderr) == (["install", "--command"], "")
    assert str(checkout.root / ".python") in checkout.run("python3", "-c", PRINT_PYTHON).stdout
    assert mirror.asked == []


@pytest.mark.parametrize("place", ["PATH", "PYTHON", "py", "pyenv", "uv"])
def test_an_installed_python_is_found(place, checkout, mirror):
    match place:
        case "PATH":
            (checkout.bin / f"python{VERSION}").symlink_to(PROJECT_PYTHON)
        case "PYTHON":
            checkout.env["PYTHON"] = str(PROJECT_PYTHON)
        case "py":
            checkout.script("py", f"echo ' -V:3.15 *  {other_python()}'; echo ' -V:{VERSION}[-64]   {PROJECT_PYTHON}'")
        case "pyenv":
            (folder := checkout.home / f".pyenv/versions/{VERSION}.2/bin").mkdir(parents=True)
            (folder / "python3").symlink_to(PROJECT_PYTHON)
        case "uv":
            checkout.script("uv", f"echo {PROJECT_PYTHON}")
    found = checkout.run("python3", "-c", PRINT_PYTHON)
    assert (PROJECT_PYTHON.samefile(found.stdout.strip()), found.stderr, mirror.asked) == (True, "", [])


def test_a_pyenv_that_lacks_the_version_can_still_start_it(checkout):
    checkout.script("python3", f'[ -e .python-version ] && exit 127; exec {other_python()} "$@"')
    assert "cannot install uv" in error(checkout.setup())


def test_an_old_environment_stays_through_each_failure_and_its_launchers_outlive_it(checkout, mirror):
    (checkout.bin / f"python{VERSION}").symlink_to(PROJECT_PYTHON)
    venv, launcher = checkout.root / ".venv", checkout.home / "talk"
    checkout.run(other_python(), "-m", "venv", "--without-pip", venv)
    checkout.run(other_python(), "-m", "pip", "--python", venv / "bin/python", "install", "--editable", ".")
    (next(venv.glob("lib/*/site-packages")) / "onnx_asr").mkdir()
    shutil.copy(venv / "bin/talk", launcher)
    old = ran(checkout.run(launcher))["python"]
    assert old != VERSION

    checkout.require("engine")
    mirror.offer_library("onnx_asr-1-py3-none-any.whl")
    mirror.offer_library("engine-1-cp39-cp39-win32.whl")
    assert f"no build of engine for Python {VERSION} on Linux" in error(checkout.setup())
    assert "the network cannot be reached" in error(checkout.setup(PIP_INDEX_URL="http://127.0.0.1:1/simple"))
    mirror.status = 403
    assert "the server answered HTTP 403" in error(checkout.setup())
    mirror.status = 0
    mirror.offer_library("engine-1-py3-none-any.whl")
    (checkout.root / "talk/check_libraries.py").write_text("raise ImportError('DLL load failed')")
    assert "DLL load failed" in error(checkout.setup())
    assert ran(checkout.run(launcher))["python"] == old

    (checkout.root / "talk/check_libraries.py").write_text("import engine, onnx_asr")
    assert ran(checkout.setup("status"))["python"] == VERSION
    assert [ran(checkout.run(each))["python"] for each in (launcher, venv / "bin/talk")] == [VERSION] * 2
    activated = checkout.run("/bin/sh", "-c", ". .venv/bin/activate; pip --version").stdout
    assert str(venv) in activated
    assert [path.name for path in checkout.root.glob(".v*")] == [".venv"]

    checkout.require("engine", "absent")
    assert ran(checkout.setup("mute"))["arguments"] == ["mute"]


def test_a_full_disk_is_named(checkout):
    variables = shlex.join(f"{name}={value}" for name, value in checkout.env.items())
    script = f"cp -a 'my checkout/.' disk; env -i {variables} PYTHON={PROJECT_PYTHON} disk/setup.sh"
    assert "the disk is full" in error(on_disk("size=3m", script))


@pytest.mark.parametrize(
    ("system", "machine", "version", "cause"),
    [
        ("Darwin", "x86_64", "15.1", "Intel Macs"),
        ("Darwin", "arm64", "13.6.1", "macOS 13.6.1"),
        ("Windows", "ARM64", "", "Windows on Arm"),
        ("Linux", "armv7l", "", "Linux on armv7l"),
    ],
)
def test_a_system_with_no_builds_is_refused_at_once(system, machine, version, cause, checkout, mirror):
    answers = {"system": system, "machine": machine, "mac_ver": (version,)}
    patches = "".join(f"platform.{name} = lambda: {answer!r}\n" for name, answer in answers.items())
    (checkout.home / "sitecustomize.py").write_text(f"import platform\n{patches}")
    assert f"has no build for {cause}" in error(checkout.setup(PYTHONPATH=str(checkout.home)))
    assert (mirror.asked, list(checkout.root.glob(".v*"))) == ([], [])


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
def test_the_readme_s_windows_command(checkout):
    command = re.search(r"`powershell (-ExecutionPolicy [^`]+)`", (ROOT / "README.md").read_text("utf-8"))[1]
    arguments = [shutil.which("pwsh"), *command.replace("\\", "/").split()]
    words = ["speak", "--no-listen", "-o", "a.wav", "It is $HOME, twice."]
    result = ran(checkout.run(*arguments, *words, PYTHON=str(PROJECT_PYTHON)))
    assert (result["python"], result["arguments"]) == (VERSION, words)
    (checkout.bin / "python3").unlink()
    assert f"winget install Python.Python.{VERSION}" in error(checkout.run(*arguments))
