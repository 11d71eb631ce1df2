"""A checkout with the real set-up scripts around a tiny package, and a package index and Python mirror on loopback."""

import io
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import threading
import zipfile
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import uv

ROOT = Path(__file__).parents[2]
VERSION = (ROOT / ".python-version").read_text().strip()
PROJECT_PYTHON = Path(sys._base_executable).resolve()

PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import shutil
def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    shutil.copy("talk-1-py3-none-any.whl", wheel_directory)
    return "talk-1-py3-none-any.whl"
"""
PROGRAM = """
import json, sys
def main():
    print(json.dumps({"python": "%d.%d" % sys.version_info[:2], "base": sys.base_prefix, "arguments": sys.argv[1:]}))
"""


@cache
def other_python():
    """One of another version, which a user might have. None if this machine has none."""
    probe = "import pip, ensurepip, sys; print('%d.%d' % sys.version_info[:2], sys.executable)"
    for minor in (15, 13, 12, 11, 10, 9):
        for folder in os.get_exec_path():
            if path := shutil.which(f"python3.{minor}", path=folder):
                answer = subprocess.run([path, "-c", probe], capture_output=True, text=True, cwd="/")
                if answer.returncode == 0:
                    return Path(answer.stdout.split(maxsplit=1)[1].strip())
    return None


def write_wheel(path, files, metadata=""):
    name, version, *_ = path.name.split("-")
    info = f"{name}-{version}.dist-info"
    files = files | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        for file, content in files.items():
            entry = zipfile.ZipInfo(file)
            entry.external_attr = 0o100755 << 16
            wheel.writestr(entry, content)


class Files(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.status:
            self.send_error(self.server.status)
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


class Mirror(ThreadingHTTPServer):
    def __init__(self, folder):
        folder.mkdir()
        super().__init__(("127.0.0.1", 0), partial(Files, directory=folder))
        self.folder = folder
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked = []
        self.status = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def offer_library(self, wheel_name):
        name = wheel_name.partition("-")[0]
        write_wheel(self.folder / "simple" / name.replace("_", "-") / wheel_name, {f"{name}/__init__.py": ""})

    def offer_uv(self):
        """The real program."""
        program = {"uv-99.data/scripts/uv": Path(uv.find_uv_bin()).read_bytes()}
        write_wheel(self.folder / "simple/uv/uv-99-py3-none-any.whl", program)

    def offer_python(self, with_archive=True):
        """The Python that runs the tests, packed and listed as uv expects it."""
        key = f"cpython-{platform.python_version()}-linux-{platform.machine()}-gnu"
        major, minor, patch = sys.version_info[:3]
        listed = {
            "name": "cpython",
            "arch": {"family": platform.machine(), "variant": None},
            "os": "linux",
            "libc": "gnu",
            "major": major,
            "minor": minor,
            "patch": patch,
            "prerelease": "",
            "url": f"{self.url}/python.tar.gz",
            "sha256": None,
            "variant": None,
        }
        (self.folder / "pythons.json").write_text(json.dumps({key: listed}))
        if with_archive:
            (self.folder / "python.tar.gz").write_bytes(packed_python())


def packed_python():
    def needed(entry):
        is_bulk = re.search(r"/(test|site-packages|__pycache__|idlelib)$|\.a$", entry.name)
        return None if is_bulk else entry

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=0) as archive:
        archive.add(PROJECT_PYTHON, f"python/bin/python{VERSION}")
        link = tarfile.TarInfo("python/bin/python3")
        link.type = tarfile.SYMTYPE
        link.linkname = f"python{VERSION}"
        archive.addfile(link)
        archive.add(sysconfig.get_path("stdlib"), f"python/lib/python{VERSION}", filter=needed)
        if sys.base_prefix != "/usr":  # such a Python may have shared libraries of its own
            for library in Path(sys.base_prefix, "lib").glob("*.so.*"):
                archive.add(library, f"python/lib/{library.name}")
    return packed.getvalue()


class Checkout:
    """The user has an empty home, and on PATH a `python3` that is not of the project's version."""

    def __init__(self, folder, mirror):
        self.root = folder / "my checkout"
        self.home = folder / "home"
        self.bin = folder / "bin"
        for each in (self.root / "talk", self.home, self.bin):
            each.mkdir(parents=True)
        for name in ("setup.sh", "setup.ps1", ".python-version"):
            shutil.copy(ROOT / name, self.root)
        shutil.copytree(ROOT / "tools", self.root / "tools")
        (self.root / "backend.py").write_text(BACKEND)
        (self.root / "talk/__init__.py").write_text(PROGRAM)
        (self.root / "talk/__main__.py").write_text("import talk; talk.main()")
        (self.root / "talk/check_libraries.py").touch()
        self.require()
        for tool in ("dirname", "tr"):
            (self.bin / tool).symlink_to(shutil.which(tool))
        (self.bin / "python3").symlink_to(other_python())
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{mirror.url}/simple",
            "PIP_NO_CACHE_DIR": "1",
            "PIP_RETRIES": "1",
            "UV_HTTP_RETRIES": "0",
            "UV_PYTHON_DOWNLOADS_JSON_URL": f"{mirror.url}/pythons.json",
        }

    def require(self, *libraries):
        """Makes these the package's dependencies."""
        (self.root / "pyproject.toml").write_text(f"{PYPROJECT}# {libraries}\n")
        files = {"talk.pth": str(self.root), "talk-1.dist-info/entry_points.txt": "[console_scripts]\ntalk=talk:main"}
        metadata = "Provides-Extra: parakeet\nRequires-Dist: onnx_asr; extra == 'parakeet'\n"
        metadata += "".join(f"Requires-Dist: {library}\n" for library in libraries)
        write_wheel(self.root / "talk-1-py3-none-any.whl", files, metadata)

    def script(self, name, body):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.bin / name).chmod(0o755)

    def run(self, *command, **variables):
        env = self.env | variables
        return subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True, timeout=200, input="")

    def setup(self, *arguments, **variables):
        return self.run("./setup.sh", *arguments, **variables)
