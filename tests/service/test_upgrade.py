"""Two installations of talk, and one service between them."""

import json
import os
import shutil
import socket
import threading
import time
from contextlib import chdir
from pathlib import Path

import pytest

import talk
from talk.agents import store
from talk.paths import runtime_folder
from talk.service.build import Build
from talk.text.words import words
from tests.support.commands import eventually, is_alive, run

PATIENT = {"VAD_MIN_SILENCE_MS": "1500"}


@pytest.fixture
def newer(tmp_path):
    """The variables that run a later copy of talk."""
    shutil.copytree(Path(talk.__file__).parent, tmp_path / "newer/talk")
    (tmp_path / "newer/talk/__init__.py").touch()
    return {"PYTHONPATH": str(tmp_path / "newer"), **PATIENT}


def test_a_newer_command_replaces_the_service_and_staying_agents_stay(room, service, newer):
    answer = room.voice("Yes, drop the table.")
    for agent in ("iris", "bob"):
        room.run("listen", "--stay", "--wait", "0.5", "--agent", agent, **PATIENT)
    waiting = room.start("listen", "--agent", "max", "--wait", "90", **PATIENT)
    eventually(lambda: len(service().listening) == 3)
    old, began = service().pid, room.now
    asker = room.start("speak", "--stay", "--agent", "iris", "Shall I drop the table?", **newer)
    eventually(lambda: not is_alive(old))
    eventually(lambda: store.load("iris").reply.is_said)
    room.last_sound(began, quiet=0.5)
    room.say(answer)
    assert words(asker.communicate(timeout=60)[0]) == words("Yes, drop the table.")
    assert (sorted(service().listening), waiting.poll()) == (["bob", "iris", "max"], None)

    new = service().pid
    older = room.run("listen", "--stay", "--wait", "0.5", "--agent", "bob", **PATIENT)
    assert (older.stdout, older.stderr.startswith("[talk] still waiting"), service().pid) == ("", True, new)


def test_a_forwarded_command_never_replaces_it(service, newer, no_audio):
    run("listen")
    pid = service().pid
    assert "no microphone" in run("listen", TALK_SOCKET=str(runtime_folder() / "guest.sock"), **newer).stderr
    assert service().pid == pid


def test_a_service_of_the_first_release_is_replaced_too(room, service):
    """This stand-in answers as that service does."""
    asked = []
    with chdir(runtime_folder()):
        server = socket.create_server("service.sock", family=socket.AF_UNIX)

    def serve():
        while "quit" not in asked:
            with server.accept()[0] as connection:
                asked.append(json.loads(connection.makefile().readline())["action"])
                speaking = ["bob"] if len(asked) < 3 else []
                status = {"pid": os.getpid(), "build": "0.1.0+5f0c21aa", "listening": ["bob"], "speaking": speaking}
                if asked[-1] == "quit":
                    server.close()
                connection.sendall(json.dumps(status if asked[-1] == "status" else {"done": True}).encode() + b"\n")

    record = {
        "agent": "bob", "conversation": "", "turns": [[time.time(), "Do not deploy."]], "last": "", "in_session": True,
        "active_at": time.time(), "quiet_since": 0.0, "ended": None, "told_of_end": False, "reply": "",
        "reply_is_open": False, "reply_is_posted": False, "reply_is_said": False, "pieces_played": 0,
        "interrupted_after": None,
    }  # fmt: skip
    (runtime_folder("agents") / "bob.json").write_text(json.dumps(record))
    threading.Thread(target=serve, daemon=True).start()
    assert room.run("listen", "--stay", "--wait", "0.5", "--agent", "iris").returncode == 0
    assert (asked, sorted(service().listening)) == (["status"] * 3 + ["quit"], ["bob", "iris"])
    assert room.run("listen", "--agent", "bob").stdout == "Do not deploy.\n"


@pytest.mark.parametrize(
    ("command", "running", "replaces"),
    [
        ("0.2.0+a.x.1", "0.1.9+b.y.9", True),
        ("0.10.0+a.x.1", "0.9.0+b.y.9", True),
        ("0.2.0+a.x.2", "0.2.0+b.y.1", True),
        ("0.2.0+a.x.1", "0.2.0+b.y.1", False),
        ("0.1.0+a.x.1", "0.1.0+5f0c21aa", True),
    ],
)
def test_of_two_installations_at_most_one_replaces_the_other(command, running, replaces):
    one, other = Build.parse(command), Build.parse(running)
    assert (one.replaces(other), other.replaces(one), str(one)) == (replaces, False, command)


def test_an_installation_replaces_its_own_service_even_after_a_downgrade():
    assert Build.parse("0.1.0+a.x.1").replaces(Build.parse("0.2.0+a.y.9"))
