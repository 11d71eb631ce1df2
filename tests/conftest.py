"""Every test gets settings and state of its own. The models are shared, as getting them takes a while."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import soundfile
from chat import Chat
from hypothesis import settings
from room import Room, load

from talk.calls.caller import HOSTS
from talk.engines import choose, models
from talk.service.client import tell_running
from talk.settings import SPECS, Settings
from talk.sim.user import spoken

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, and every command under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

MODELS = str(models.models_root(Settings(models_dir=os.environ.get("TALK_MODELS_DIR", ""))))
# The small chat model and no Smart Turn, so that the tests are the same whatever the hub offers.
BASE = Settings(models_dir=MODELS, smart_turn=False, chat=models.CHAT_MODELS[-1], seed=1, threads=1)
USER_VOICE = "en_US-kristin-medium"
REAL_TIME = ("test_sim.py", "test_terminal.py", "test_tools_and_memory.py", "test_project.py")
TALK = [sys.executable, "-m", "talk"]


def pytest_collection_modifyitems(items):
    """A starved machine drops sound, so a test that runs in real time gets a second try."""
    for item in items:
        if "room" in item.fixturenames or item.path.name in REAL_TIME:
            item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    for names in [*(spec.env for spec in SPECS.values()), *HOSTS.values(), ("SSH_CONNECTION", "SSH_TTY")]:
        for variable in filter(None, names):
            monkeypatch.delenv(variable, raising=False)
    (tmp_path / "settings.yaml").touch()
    monkeypatch.setenv("TALK_CONFIG", str(tmp_path / "settings.yaml"))
    for variable in ("CONFIG_HOME", "DATA_HOME", "STATE_HOME", "RUNTIME_DIR"):
        monkeypatch.setenv(f"XDG_{variable}", str(tmp_path / variable.lower()))
    monkeypatch.setenv("TALK_BUS_DIR", str(tmp_path / "bus"))
    monkeypatch.setenv("TALK_AUDIO_DIR", str(tmp_path / "archive"))
    monkeypatch.setenv("TALK_MODELS_DIR", MODELS)
    monkeypatch.setenv("TALK_SMART_TURN", "0")
    monkeypatch.setenv("TALK_SEED", "1")
    monkeypatch.setenv("TALK_CHAT", BASE.chat)
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/no-server")
    monkeypatch.setenv("TALK_SERVICE", "0")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    monkeypatch.setenv("TALK_THREADS", "1")  # the tests run side by side
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def service(own_environment, monkeypatch):
    """Commands use the service, as they do by default. Gives a function that asks it for its state."""
    monkeypatch.delenv("TALK_SERVICE")
    yield lambda: tell_running("status")
    if state := tell_running("status"):
        os.kill(state["pid"], signal.SIGKILL)


@pytest.fixture(scope="session")
def prepared():
    """The real models, on disk."""
    return [choices[0].prepare() for choices in models.wanted_models(BASE) if choices]


@pytest.fixture(scope="session")
def clip(prepared, tmp_path_factory):
    """Makes a file of a voice, not talk's own, saying the text. The same text always gives the same sound."""
    folder, made = tmp_path_factory.mktemp("clips"), {}

    def make(text):
        if text not in made:
            made[text] = folder / f"{len(made)}.wav"
            voice = choose.synthesizer(Settings(models_dir=MODELS, voice=USER_VOICE, seed=1, threads=1))()
            soundfile.write(made[text], spoken(voice, text, 16_000), 16_000)
        return made[text]

    return make


@pytest.fixture
def no_audio():
    """With no sound server to reach, a machine without sound cards has no device."""
    if sys.platform != "linux" or Path("/dev/snd").exists():
        pytest.skip("this machine's sound cards cannot be hidden")


@pytest.fixture
def chat():
    server = Chat()
    yield server
    server.shutdown()
    server.server_close()


def run(*arguments, stdin="", **variables):
    command = [*TALK, *map(str, arguments)]
    given = stdin if isinstance(stdin, bytes) else stdin.encode()
    done = subprocess.run(command, input=given, capture_output=True, env=os.environ | variables, timeout=120)
    return subprocess.CompletedProcess(command, done.returncode, done.stdout.decode(), done.stderr.decode())


def eventually(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def assert_fails(result, *mentions):
    """A failure is one `[talk]` line, besides any about models being fetched, and nothing on stdout."""
    lines = [line for line in result.stderr.splitlines() if "(once)" not in line]
    assert (result.returncode != 0, result.stdout, len(lines)) == (True, "", 1), result
    assert lines[0].startswith("[talk] error: ")
    assert "unexpected" not in lines[0]
    for mention in mentions:
        assert mention in lines[0]


class Studio(Room):
    """The virtual room, with talk running in it on PortAudio."""

    def __init__(self, clip):
        super().__init__(echo=0.35)
        self._clip, self.processes = clip, []

    def start(self, *arguments, **variables):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        env = os.environ | self.env | variables
        self.processes.append(subprocess.Popen([*TALK, *arguments], env=env, text=True, **pipes))
        return self.processes[-1]

    def run(self, *arguments, stdin="", **variables):
        return run(*arguments, stdin=stdin, **self.env | variables)

    def until(self, condition, timeout=60):
        deadline = self.now + timeout
        while not condition():
            assert self.now < deadline, "it never happened"
            self.wait(0.02)

    def sound(self, since):
        began = self.first_sound(since, timeout=60)
        assert began is not None, "the speaker stayed silent"
        return began

    def voice(self, text):
        return load(self._clip(text))


@pytest.fixture
def room(clip, service):
    if not shutil.which("pulseaudio"):
        pytest.skip("the virtual room needs PulseAudio")
    with Studio(clip) as studio:
        yield studio
        for process in studio.processes:
            process.kill()
            process.communicate()
