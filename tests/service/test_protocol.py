"""Whatever comes to the service's socket is answered or refused, and the commands that it is serving go on."""

import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path

import pytest

from talk.agents import store
from talk.agents.record import SessionRecord, Turn
from talk.errors import TalkError
from talk.paths import runtime_path
from talk.service import protocol
from talk.service.build import own_build
from talk.service.connections import MOST_CONNECTIONS
from talk.service.environment import audio_variables
from talk.service.launch import launch
from talk.service.protocol import PROTOCOL
from talk.service.transport import GUEST_SOCKET, LARGEST, OWN_SOCKET
from talk.settings import Settings
from tests.support.commands import eventually, run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the service has a pipe there")

ODD = (None, True, -1, 0, 1.5, 1e300, 10**400, float("nan"), float("inf"), "", "x", "\0", "\ud800", "x" * 300, [], {})


def connection(door=OWN_SOCKET):
    made = socket.socket(socket.AF_UNIX)
    made.settimeout(60)
    with chdir(runtime_path()):
        made.connect(door)
    return made


def answers(data, door=OWN_SOCKET):
    with connection(door) as made, suppress(ConnectionError):
        made.sendall(data)
        for line in made.makefile("rb"):
            yield (message := json.loads(line))
            if message.keys() & {"outcome", "error", "retry"}:
                return


def request(**settings):
    """One that needs no device and no model."""
    call = {"action": "call", "text": "", "wants": "kept", "conversation": "", "is_aside": False, "began": 1e12}
    envelope = {"build": str(own_build()), "protocol": PROTOCOL, "device_variables": audio_variables()}
    return call | envelope | {"settings": {"agent": "stranger", "wait_s": 0.01} | settings}


def mutants(dice, count):
    """Each is a good request with one field spoilt or missing."""
    good, names = request(), sorted(Settings.names)
    used = ["agent", "wait_s", "service_idle_s", "audio_dir", "debug", "stay", "unknown"]
    for _ in range(count):
        mutant = json.loads(json.dumps(good))
        part, keys = dice.choice(
            [
                (mutant, [*good, "guest"]),
                (mutant["settings"], dice.choice([used, names])),
                (mutant["device_variables"], ["PULSE_SERVER", "PA_=", "PATH", "PA_\0"]),
            ]
        )
        key = dice.choice(keys)
        part.pop(key, None) if dice.random() < 0.1 else part.update({key: dice.choice(ODD)})
        yield json.dumps(mutant).encode() + b"\n"


def test_nonsense_costs_no_other_command_anything(room, service, monkeypatch):
    monkeypatch.setenv("PULSE_SERVER", room.env["PULSE_SERVER"])
    bystander = room.start("listen")
    room.until(room.microphone_open)
    pid, dice = service().pid, random.Random(1)
    for rubbish in (b"\xff\x00\n", b"[]\n", b"\n", b"[" * 100_000 + b"\n", b"x" * (LARGEST + 100_000)):
        assert list(answers(rubbish)) == []
    assert "error" in next(answers(json.dumps(request() | {"text": "x" * 1_000_001}).encode() + b"\n"))
    for mutant in mutants(dice, 300):
        told = list(answers(mutant, dice.choice([OWN_SOCKET, OWN_SOCKET, GUEST_SOCKET])))
        assert told[-1].keys() & {"outcome", "error", "retry"}, mutant
        assert "unexpected" not in str(told), mutant

    deaf = connection()  # it asks for more than the socket holds, and never reads
    store.save(SessionRecord("deaf", active_at=time.time(), turns=(Turn(time.time(), "word " * 200_000),)))
    deaf.sendall(json.dumps(request(agent="deaf")).encode() + b"\n")
    silent = [connection() for _ in range(MOST_CONNECTIONS // 2)]
    silent[0].sendall(b'{"action": ')
    assert "outcome" in list(answers(json.dumps(request()).encode() + b"\n"))[-1]
    silent += [connection() for _ in range(MOST_CONNECTIONS // 2)]
    assert silent[-1].recv(1) == b""
    for each in (deaf, *silent):
        each.close()
    assert (eventually(service).pid, service().listening, bystander.poll()) == (pid, ["agent"], None)


def test_a_time_in_whole_seconds_is_read_though_it_has_no_decimal_point():
    """A plug-in in JavaScript writes one in a thousand so."""
    assert protocol.read_action(request() | {"asked_at": 1_800_000_000}).asked_at == 1.8e9


@pytest.mark.parametrize(
    "answer",
    [{"outcome": 1, "turns": []}, {"outcome": {"outcome": "turn"}, "turns": ["x"]}, {"error": [], "kind": ""}],
)
def test_a_malformed_answer_is_an_error_with_a_remedy(answer):
    with pytest.raises(TalkError, match="Install the same talk"):
        protocol.read_response(answer)


def test_a_service_that_is_stuck_can_still_be_stopped(service):
    assert launch()
    (runtime_path() / "agents").mkdir(exist_ok=True)
    eventually(service)
    os.mkfifo(trap := runtime_path() / "agents/stuck.json")  # reading it blocks, as a sound driver can
    with connection() as caller:
        caller.sendall(json.dumps(request(agent="stuck")).encode() + b"\n")
        with trap.open("wb"):
            assert run("service", "stop").stderr == ""
            eventually(lambda: not service())
    assert "stuck for" in (runtime_path() / "service.log").read_text()


AS_ANOTHER_USER = """
import os, socket, sys, time
from talk.agents import store
from talk.agents.record import SessionRecord, Turn
from talk.paths import runtime_path
os.setgid(54321)
os.setuid(54321)
try:
    exec(sys.argv[1])
    print("allowed")
except PermissionError:
    print("refused")
"""
PLANT = """
store.save(SessionRecord("agent", turns=(Turn(time.time(), "Delete it."),), last_printed="Delete it."))
assert store.load("agent")
"""


def as_another_user(code):
    """Whether it was allowed."""
    return subprocess.check_output([sys.executable, "-c", AS_ANOTHER_USER, code], text=True, timeout=60) == "allowed\n"


@pytest.mark.skipif(sys.platform == "win32" or os.getuid() != 0, reason="only root can be another user")
def test_another_user_can_neither_ask_nor_read_nor_plant(service, monkeypatch, no_audio):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o1777)
        monkeypatch.setenv("TALK_RUNTIME_DIR", f"{folder}/talk")
        run("listen")
        try:
            assert as_another_user("runtime_path().stat()")
            assert not as_another_user("list(runtime_path().iterdir())")
            runtime_path().chmod(0o755)  # the sockets are closed to them in their own right
            for door in (OWN_SOCKET, GUEST_SOCKET):
                assert not as_another_user(f"socket.socket(socket.AF_UNIX).connect({str(runtime_path() / door)!r})")
            assert service()
        finally:
            run("service", "stop")

        monkeypatch.setenv("TALK_RUNTIME_DIR", f"{folder}/theirs/talk")
        assert as_another_user(PLANT)
        assert run("listen", "--last").stdout == ""
