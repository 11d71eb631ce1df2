"""Every test gets settings and state of its own. The models are shared, as getting them takes a while."""

import os
import shutil
import signal
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.cli.needed_models import models_by_role
from talk.hosts.detection import HOST_VARIABLES
from talk.service.reach import service_status
from talk.service.transport import connect
from talk.settings import SPECS
from tests.support import engines
from tests.support.chat import Chat
from tests.support.clips import Clips
from tests.support.commands import BASE, MODELS
from tests.support.engines import configured
from tests.support.studio import Studio
from tests.support.virtual_agents import VirtualAgents

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
# A shell starts a background job with these signals ignored, and every command under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGQUIT"):
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)

# Containers often forbid bytecode files, and each of the many commands would then compile talk anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

ROOM = pytest.StashKey()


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
    for names in [*(spec.env for spec in SPECS.values()), *HOST_VARIABLES.values(), ("SSH_CONNECTION", "SSH_TTY")]:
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
    monkeypatch.setenv("TALK_SPEAKER_ENCODER", "0")
    monkeypatch.setenv("TALK_SECOND_PASS", "0")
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
    return service_status


@pytest.fixture(scope="session")
def prepared():
    """The real models, on disk."""
    return [choices[0].prepare() for choices in models_by_role(BASE) if choices]


@pytest.fixture(scope="session")
def clip(prepared, tmp_path_factory):
    """Gives a function that returns a file of the user saying the text. All the workers share the files."""
    own_folder = tmp_path_factory.getbasetemp()
    return Clips((own_folder.parent if "PYTEST_XDIST_WORKER" in os.environ else own_folder) / "clips")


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


@pytest.fixture
def agents(clip):
    return VirtualAgents(read_audio(clip("Run the tests again."), RATE), configured(BASE, audio_archive=False))


@pytest.fixture(scope="session")
def remembered_voice(prepared):
    return engines.remembering(engines.synthesizer(BASE))


@pytest.fixture(scope="session")
def whisper_graphs(prepared):
    """Recognizers share their graphs for as long as one of them lives."""
    return engines.recognizer(BASE)()


@pytest.fixture(scope="module")
def loaders(whisper_graphs, remembered_voice):
    """The real recognizer and voice, for a session on the virtual clock."""
    return engines.recognizer(BASE), lambda: remembered_voice


@pytest.fixture(scope="module")
def whisper(whisper_graphs):
    return engines.recognizer(BASE)()
