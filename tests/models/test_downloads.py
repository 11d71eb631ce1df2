"""First runs that go wrong. The hub is a server on loopback, and the disks are small mounts of the test's own."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from talk.errors import TalkError
from talk.models.cache import EngineCache
from talk.models.store import Model
from tests.support.commands import TALK, assert_fails, eventually, run

MODEL = bytes(range(256)) * 8000
PULL = ("models", "pull", "--json")


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        if self.server.is_down:
            return self.send_error(503)
        self.send_response(200)
        self.send_header("X-Repo-Commit", "1" * 40)
        self.send_header("ETag", hashlib.sha256(MODEL).hexdigest())
        self.send_header("Content-Length", str(len(MODEL)))
        return self.end_headers()

    def do_GET(self):
        self.server.downloads += 1
        self.do_HEAD()
        if not self.server.is_down:
            self.wfile.write(MODEL[:1000])
            self.server.goes_on.wait(100)
            self.server.is_down = self.server.fails_midway
            self.wfile.write(b"" if self.server.is_down else MODEL[1000:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Smart Turn is the only model wanted, as it is kept just as it comes."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.downloads, server.is_down, server.fails_midway, server.goes_on = 0, False, False, threading.Event()
        server.handle_error = lambda *_: None  # clients are killed on purpose
        server.goes_on.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name, value in {"HF_ENDPOINT": url, "HF_HUB_CACHE": "hub", "TALK_MODELS_DIR": "models"}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("TALK_SMART_TURN", "1")
        monkeypatch.delenv("TALK_CHAT")
        (tmp_path / "settings.yaml").write_text(f"stt: server\ntts: qwen\nchat_url: {url}")
        yield server
        server.goes_on.set()
        server.shutdown()


def start(*arguments):
    return subprocess.Popen([*TALK, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def state():
    return json.loads(run("models", "list", "--json").stdout)["models"][0]["state"]


def assert_recovers(tmp_path):
    assert run(*PULL).returncode == 0
    assert [path.read_bytes() == MODEL for path in tmp_path.glob("models/*/*.onnx")] == [True]
    assert not list(tmp_path.glob("models/*.partial"))


def on_disk(options, script):
    """Runs the shell script with a disk at `disk`, and `talk` as a command."""
    enter = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mkdir -p disk && mount -t tmpfs -o {options} none disk"
    if not shutil.which("unshare") or subprocess.run([*enter, mount], capture_output=True).returncode:
        pytest.skip("mounts cannot be made here")
    script = f'{mount}; talk() {{ {shlex.join(TALK)} "$@"; }}; {script}'
    return subprocess.run([*enter, script], capture_output=True, text=True, timeout=120)


def test_a_download_that_is_cut_off_or_killed(hub, tmp_path):
    hub.fails_midway = True
    assert_fails(run("models", "pull"), "cannot download", "talk models pull")
    hub.is_down = hub.fails_midway = False
    hub.goes_on.clear()
    before, process = hub.downloads, start(*PULL)
    eventually(lambda: hub.downloads > before)
    process.kill()
    process.communicate()
    assert state() == "missing"
    hub.goes_on.set()
    assert_recovers(tmp_path)


def test_two_first_runs_at_once_download_once(hub):
    hub.goes_on.clear()
    first = start(*PULL)
    eventually(lambda: hub.downloads)
    second = start(*PULL)
    assert "waiting for another talk" in second.stderr.readline()
    hub.goes_on.set()
    states = [json.loads(each.communicate(timeout=60)[0])["models"][0]["state"] for each in (first, second)]
    assert (states, hub.downloads) == (["ready", "ready"], 1)


def test_a_failure_of_the_network_is_no_refusal(tmp_path):
    tries = []

    def build(into, afresh):
        tries.append(into)
        if len(tries) == 1:
            raise TalkError("cannot download it", "Connect.")

    model = Model("turn", "a/b", tmp_path / "models", build, optional=True)
    assert [EngineCache().first_available([model], "") for _ in range(2)] == [None, None]
    assert (len(tries), model.state()) == (1, "missing")
    os.utime(next(tmp_path.glob("models/*.failed")), (0, 0))
    assert EngineCache().first_available([model], "") is model


def test_a_disk_that_fills_keeps_no_half_model_and_the_next_run_recovers(hub):
    hub_first = "HF_HUB_CACHE=disk/hub talk models pull; export TALK_MODELS_DIR=disk/models; talk models pull"
    script = f"{hub_first}; find disk -type f -size +2; mount -o remount,size=9m disk; talk models pull --json"
    done = on_disk("size=1m", script)
    assert done.stderr.count("error: cannot store the turn model: [Errno 28]") == 2
    *left, pulled = done.stdout.splitlines()
    assert (left, json.loads(pulled)["models"][0]["state"]) == (
        [],
        "ready",
    )


def test_a_full_disk_keeps_no_half_record(prepared):
    script = """
        export TALK_BUS_DIR=disk/bus
        talk bus post First.; cat /dev/zero > disk/fill 2>/dev/null
        talk bus post Second.; talk speak -o disk/a.wav Hello.
        rm disk/fill; talk bus post Third.; talk bus read --agent other; find disk -name '.*' -o -name '*.wav'
    """
    done = on_disk("size=64k", script)
    assert done.stdout == "First.\nThird.\n"
    errors = [line for line in done.stderr.splitlines() if "error" in line]
    assert ["No space left" in errors[0], "the disk is full" in errors[1], len(errors)] == [True, True, 2]


def test_a_read_only_home(prepared):
    script = """
        export HOME=$PWD/disk; unset XDG_STATE_HOME XDG_CACHE_HOME TALK_BUS_DIR
        export TALK_RUNTIME_DIR=$HOME/run
        talk speak -o a.wav Hello. && echo spoken
        talk bus post Hello.; TALK_MODELS_DIR= talk models pull
    """
    done = on_disk("ro", script)
    first, second = done.stderr.splitlines()
    assert (done.stdout, "TALK_BUS_DIR" in first, "TALK_MODELS_DIR" in second) == ("spoken\n", True, True)


@pytest.mark.parametrize("status", [200, 511])
def test_a_gateways_web_page_is_named(status, hub):
    def sign_in(self):
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<html>Sign in</html>" if self.command == "GET" else b"")

    hub.RequestHandlerClass = type("Gateway", (Hub,), {"do_GET": sign_in, "do_HEAD": sign_in})
    assert_fails(run("models", "pull"), "gateway", "talk models pull")
    assert_fails(run("models", "pull", "--chat", "some/model", "--chat-url", "", TALK_SMART_TURN="0"), "gateway")
