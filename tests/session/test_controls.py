"""`mute`, `stop` and `service stop` always work, whatever the settings, the environment and the service's state."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from talk.paths import runtime_path
from talk.session.controls import is_muted, last_stop
from talk.session.events import Muted
from talk.session.playback_arbiter import PlaybackArbiter
from tests.support.commands import BASE, TALK, eventually, is_alive, run

has_login_folder = pytest.mark.skipif(
    hasattr(os, "getuid") and Path(f"/run/user/{os.getuid()}").exists(), reason="it would reach the user's own service"
)


def stay(room, **variables):
    assert room.run("listen", "--stay", "--wait", "0.5", **variables).returncode == 0
    room.until(room.microphone_open)


def wait_for_closed_microphone(room):
    room.until(lambda: not room.microphone_open(), timeout=10)


def test_a_typo_in_the_settings_stops_none_of_them(room, service, tmp_path):
    stay(room)
    (tmp_path / "settings.yaml").write_text("sped: 1.2")
    for command, is_open in (("mute", False), ("unmute", True), ("speak --pause", True), ("stop", False)):
        result = room.run(*command.split())
        assert (result.returncode, "`sped`" in result.stderr, "`speed`" in result.stderr) == (0, True, True), command
        room.until(lambda is_open=is_open: room.microphone_open() == is_open, timeout=10)
    result = room.run("service", "stop")
    assert (result.returncode, "`sped`" in result.stderr) == (0, True)
    eventually(lambda: not service())


@pytest.mark.parametrize(
    ("content", "variables"),
    [
        (b"speed: [1", {}),
        (b"speed: fast", {}),
        (b"\xff\xfe\x00", {}),
        (b"", {"TALK_SPEED": "nan"}),
        (b"", {"TALK_CONFIG": "absent.yaml"}),
    ],
)
def test_nor_does_any_other_fault_in_them(content, variables, tmp_path):
    (tmp_path / "settings.yaml").write_bytes(content)
    for command in ("mute", "stop"):
        result = run(command, **variables)
        assert (result.returncode, result.stdout, result.stderr.count("[talk] ")) == (0, "", 1)
    assert (is_muted(), last_stop()[0] > 0) == (True, True)


def test_a_forwarded_socket_is_still_used_beside_a_typo_and_a_dead_one_leaves_this_machine_muted(tmp_path):
    (tmp_path / "settings.yaml").write_text("sped: 1.2\nsocket: gone.sock")
    result = run("mute")
    assert (result.returncode, "gone.sock" in result.stderr, is_muted()) == (1, True, True)


@has_login_folder
def test_an_agent_that_lacks_the_terminal_s_variables_has_the_same_service_and_mute(room, tmp_path, monkeypatch):
    monkeypatch.delenv("TALK_RUNTIME_DIR")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    stay(room, XDG_RUNTIME_DIR="", XDG_STATE_HOME="")
    assert room.run("mute").returncode == 0
    wait_for_closed_microphone(room)
    assert room.run("service", "stop").stderr == ""


@has_login_folder
def test_they_reach_a_service_in_the_folder_that_the_first_release_used(room, service, tmp_path, monkeypatch):
    stay(room)
    pid = service().pid
    monkeypatch.delenv("TALK_RUNTIME_DIR")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    room.run("mute")
    wait_for_closed_microphone(room)
    room.run("service", "stop")
    eventually(lambda: not is_alive(pid))


def test_the_service_closes_the_microphone_and_exits_when_its_folder_is_deleted(room, service):
    stay(room)
    pid = service().pid
    shutil.rmtree(runtime_path().parent, ignore_errors=True)
    wait_for_closed_microphone(room)
    eventually(lambda: not is_alive(pid), timeout=10)


def test_deleting_the_folder_does_not_unmute(room, chat):
    room.start("loop", "--chat-url", chat.url)
    room.until(room.microphone_open)
    room.run("mute")
    wait_for_closed_microphone(room)
    runtime_path().rename("deleted")
    room.wait(1)
    assert (is_muted(), room.microphone_open()) == (True, False)


def test_deleting_the_file_does_not_unmute():
    for control in ("mute", "unmute", "mute"):
        run(control)
    arbiter = PlaybackArbiter(BASE)
    (runtime_path() / "controls/muted").unlink()
    assert (list(arbiter.look(False, False)), is_muted()) == ([], True)
    run("unmute")
    assert list(arbiter.look(False, False)) == [Muted(False)]


def test_a_service_that_does_not_answer_is_killed(service, no_audio):
    run("listen")
    pid = service().pid
    os.kill(pid, signal.SIGSTOP)
    impatient = "import talk.cli, talk.service.reach as reach; reach.ANSWER_S = 1; talk.cli.main()"
    result = subprocess.run([TALK[0], "-c", impatient, "service", "stop"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    eventually(lambda: not is_alive(pid), timeout=10)
