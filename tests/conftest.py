"""Every test gets settings and state of its own. The models are shared, as getting them takes a while."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
import soundfile
from chat import Chat
from hypothesis import settings
from room import Room, load

from talk.calls.caller import HOSTS
from talk.engines import choose, models
from talk.service.channel import connect
from talk.service.client import tell_running
from talk.settings import SPECS, Settings
from talk.sim.user import spoken

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
# A shell starts a background job with these signals ignored, and every command under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGQUIT"):
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)

MODELS = str(models.models_root(Settings(models_dir=os.environ.get("TALK_MODELS_DIR", ""))))
# The small chat model and no Smart Turn, so that the tests are the same whatever the hub offers.
BASE = Settings(models_dir=MODELS, smart_turn=False, chat=models.CHAT_MODELS[-1], seed=1, threads=1)
USER_VOICE = "en_US-kristin-medium"
ROOM = pytest.StashKey()
TALK = [sys.executable, "-m", "talk"]


def pytest_collection_modifyitems(items):
    """A test that fails gets a second try only if its room measured that the machine dropped sound."""
    for item in items:
        if "room" in item.fixturenames:
            item.add_marker(pytest.mark.flaky(reruns=1, condition=partial(dropped_sound, item=item)))


def dropped_sound(error, item):
    room = item.stash.get(ROOM, None)
    return room is not None and room.dropped_s > 0


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    for names in [*(spec.env for spec in SPECS.values()), *HOSTS.values(), ("SSH_CONNECTION", "SSH_TTY")]:
        for variable in filter(None, names):
            monkeypatch.delenv(variable, raising=False)
    for variable in [name for name in os.environ if name.startswith("TALK_")]:
        monkeypatch.delenv(variable)
    (tmp_path / "settings.yaml").touch()
    monkeypatch.setenv("TALK_CONFIG", str(tmp_path / "settings.yaml"))
    for variable in ("CONFIG_HOME", "DATA_HOME", "STATE_HOME", "RUNTIME_DIR"):
        monkeypatch.setenv(f"XDG_{variable}", str(tmp_path / variable.lower()))
    monkeypatch.setenv("TALK_RUNTIME_DIR", str(tmp_path / "runtime_dir/talk"))
    monkeypatch.setenv("TALK_BUS_DIR", str(tmp_path / "bus"))
    monkeypatch.setenv("TALK_AUDIO_DIR", str(tmp_path / "archive"))
    monkeypatch.setenv("TALK_MODELS_DIR", MODELS)
    monkeypatch.setenv("TALK_SMART_TURN", "0")
    monkeypatch.setenv("TALK_SEED", "1")
    monkeypatch.setenv("TALK_CHAT", BASE.chat)
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/no-server")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    monkeypatch.setenv("TALK_THREADS", "1")  # the tests run side by side
    monkeypatch.chdir(tmp_path)
    yield
    for socket in tmp_path.glob("**/service.sock"):
        kill_service(socket.parent)


def kill_service(folder):
    with suppress(OSError):
        connect(str(folder / "service.sock")).close()  # or the process may be another's by now
        os.kill(int((folder / "service.pid").read_text()), signal.SIGKILL)


@pytest.fixture
def service():
    """Gives a function that asks the service for its state. Commands start it by themselves, as they do for users."""
    return partial(tell_running, "status")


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
def room(clip, request):
    if not shutil.which("pulseaudio"):
        pytest.skip("the virtual room needs PulseAudio")
    with Studio(clip) as studio:
        request.node.stash[ROOM] = studio
        yield studio
        for process in studio.processes:
            process.kill()
            process.communicate()
