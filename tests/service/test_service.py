"""The service, which nobody should have to know about."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

import talk
from talk.agents import store
from talk.agents.record import SessionRecord
from talk.paths import runtime_path
from talk.service.protocol import PROTOCOL
from talk.service.transport import connect
from talk.text.words import words
from tests.support.commands import TALK, assert_fails, eventually, is_alive, run
from tests.support.studio import Studio

QUESTION = "What is the capital of France?"


def test_starting_it_removes_the_records_of_agents_that_have_long_been_away():
    for agent, away_s in (("gone", store.REMOVED_AFTER_S + 60), ("resting", store.REMOVED_AFTER_S - 600)):
        store.save(SessionRecord(agent, active_at=time.time() - away_s))
        store.note_printed(agent, [1.0])
    assert run("service", "start").returncode == 0
    assert {path.name for path in store.record_path("resting").parent.iterdir()} == {"resting.json", "resting.printed"}


def test_it_starts_once_under_a_race_serves_each_folder_and_survives_a_crash(service, clip, tmp_path):
    for name in "abcd":
        (tmp_path / name).mkdir()
    shutil.copy(clip(QUESTION), "a/in.wav")
    commands = [["listen", "--file", "in.wav"], *[["speak", "-o", "out.wav", "Hello."]] * 3]
    racers = [
        subprocess.Popen([*TALK, *command], cwd=name, env=os.environ | {"TALK_SEED": ""}, stdout=subprocess.PIPE)
        for name, command in zip("abcd", commands, strict=True)
    ]
    assert [words(racer.communicate(timeout=90)[0].decode()) for racer in racers] == [words(QUESTION), [], [], []]
    assert len(list(tmp_path.glob("?/out.wav"))) == 3
    log, pid = runtime_path() / "service.log", service().pid
    assert log.read_text().count("started") == 1
    assert (os.getsid(pid) != os.getsid(0), stat.S_IMODE(runtime_path().stat().st_mode)) == (True, 0o700)

    assert f"process {pid}" in run("status", TALK_MIC="off", TALK_CHAT_URL="http://127.0.0.1:1").stdout

    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not is_alive(pid))
    assert words(run("listen", "--file", "a/in.wav").stdout) == words(QUESTION)
    pid = service().pid
    assert "France" not in log.read_text()
    assert run("service", "stop").stderr == ""
    eventually(lambda: not is_alive(pid))
    assert "not running" in run("service", "stop").stderr


def test_an_upgrade_replaces_it_and_it_exits_when_idle(service, tmp_path, no_audio):
    assert_fails(run("listen"), "no microphone")
    old = service().pid
    shutil.copytree(Path(talk.__file__).parent, "newer/talk")
    Path("newer/talk/__init__.py").touch()
    newer = subprocess.run(
        [sys.executable, "-m", "talk", "listen"], cwd="newer", env=os.environ | {"TALK_SERVICE_IDLE_S": "1"}
    )
    assert newer.returncode == 1
    eventually(lambda: not is_alive(old) and not service())
    assert (runtime_path() / "service.log").read_text().count("started") == 2


def test_where_it_cannot_run_the_command_does_the_work(room):
    result = room.run("speak", "--no-listen", "Hello.", TALK_RUNTIME_DIR=os.environ["TALK_CONFIG"])
    assert (result.returncode, result.stderr, len(room.sounding(0)) > 10) == (0, "", True)


def test_a_changed_sound_server_takes_effect_at_once(room, service, clip, no_audio):
    assert_fails(run("speak", "--no-listen", "Hello."), "no speaker")
    assert room.run("listen", "--stay", "--wait", "0.5").returncode == 0
    room.last_sound(room.sound(0), quiet=0.5)  # the cue
    pid = service().pid
    with Studio(clip) as other:
        before = room.now
        assert other.run("speak", "--no-listen", "Hello.").returncode == 0
        assert (len(other.sounding(0)) > 10, len(room.sounding(before)), service().pid != pid) == (True, 0, True)
        assert not room.microphone_open()


def test_an_agent_on_another_machine(room, service, tmp_path):
    question = room.voice(QUESTION)
    far = {"SSH_CONNECTION": "x", "TALK_RUNTIME_DIR": str(tmp_path / "far"), "PULSE_SERVER": ""}
    assert_fails(run("listen", **far), "SSH", "TALK_SOCKET")
    far["TALK_SOCKET"] = str(runtime_path() / "guest.sock")
    assert_fails(run("listen", **far), "talk service start")
    assert "ssh -R" in room.run("service", "start", TALK_SERVICE_IDLE_S="0", VAD_MIN_SILENCE_MS="1500").stdout
    process = room.start("listen", **far, TALK_AUDIO_DIR=str(tmp_path / "planted"))
    room.sound(0)
    room.say(question)
    assert words(process.communicate(timeout=60)[0]) == words(QUESTION)
    assert words(run("listen", "--last", **far).stdout) == words(QUESTION)
    assert not (tmp_path / "planted").exists()
    assert_fails(run("unmute", **far), "its own machine")
    guest = connect(far["TALK_SOCKET"])
    guest.send({"action": "write", "protocol": PROTOCOL, "settings": {}, "file": "x.wav", "text": "Hi."})
    assert "error" in guest.receive(30)


def test_a_sandbox_and_wsl_get_their_recipes(service, no_audio):
    forbid = "import socket, talk.cli\ndef no(*_): raise PermissionError(1, 'no')\nsocket.socket.connect = no\n"
    jailed = subprocess.run(
        [sys.executable, "-c", f"{forbid}talk.cli.main()", "listen"], capture_output=True, text=True
    )
    assert_fails(jailed, "sandbox", "talk install --allow")
    assert not runtime_path().exists()
    assert_fails(run("listen", WSL_DISTRO_NAME="Debian", TALK_SERVICE="0"), "libasound2-plugins")


@pytest.mark.parametrize("flag", [["-o", "notes.wav"], ["--timeline", "notes.html"]])
def test_no_flag_overwrites_a_file_of_another_kind(flag):
    Path(flag[1]).write_text("precious")
    assert_fails(run("speak", *flag, "Hello."), "is there already")
    assert Path(flag[1]).read_text() == "precious"


def test_a_suspended_service_is_not_waited_for_and_does_not_speak_when_it_wakes(room, service):
    assert room.run("service", "start").returncode == 0
    pid = service().pid
    os.kill(pid, signal.SIGSTOP)
    # Were the usual wait for an answer what ended this, it would outlast the test.
    patient = "import talk.cli, talk.service.exchange as exchange; exchange.ANSWER_S = 600; talk.cli.main()"
    command = [sys.executable, "-c", patient, "speak", "--no-listen", "Hello."]
    assert subprocess.run(command, env=os.environ | room.env, timeout=60).returncode == 0
    room.last_sound(room.sound(0), quiet=0.5)
    woken = room.now
    os.kill(pid, signal.SIGCONT)
    room.wait(1.5)
    assert (service().pid, len(room.sounding(woken))) == (pid, 0)


def test_conversation_comes_before_files(room, service, clip):
    places = ("France", "Spain", "Italy", "Norway", "Canada", "Brazil", "Japan", "Egypt")
    questions = [clip(f"What is the capital of {place}?") for place in places] * 2
    soundfile.write("long.flac", np.concatenate([soundfile.read(each)[0] for each in questions]), 16_000)
    assert room.run("service", "start").returncode == 0
    files = [room.start("listen", "--file", "long.flac") for _ in range(8)]
    eventually(lambda: any(process.poll() is not None for process in files))
    assert sum(process.poll() is None for process in files) >= 4  # they take turns
    assert room.run("speak", "--no-listen", "Hello.").returncode == 0
    for process in files:
        process.kill()


def test_on_macos_it_is_replaced_for_another_app_and_after_only_zeros(room, service):
    def service_after(app, wait_s=0.6):
        room.run("listen", "--wait", wait_s, __CFBundleIdentifier=app)
        return service().pid

    room.pactl("set-source-mute", "mic", "1")  # as a refusal looks
    refused = service_after("com.apple.Terminal", wait_s=4)  # long enough for a cold service to hear the zeros
    room.pactl("set-source-mute", "mic", "0")
    allowed = service_after("com.apple.Terminal")
    assert allowed != refused
    assert service_after("com.apple.Terminal") == allowed
    assert service_after("com.microsoft.VSCode") != allowed
