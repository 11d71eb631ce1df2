"""However a command is ended, it leaves the room, the terminal and its files fit for the next."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile
from filelock import FileLock

from talk.agents import store
from talk.agents.record import SessionRecord, Turn
from talk.archive import store as archive
from talk.audio.lock import AudioLock
from talk.bus import writer
from talk.paths import runtime_path
from tests.support.commands import TALK, assert_fails, eventually, run

if sys.platform == "win32":
    pytest.skip("these signals are Unix's", allow_module_level=True)
from tests.support.terminal import Terminal

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)
LONG = "The release went out on Tuesday, and most people upgraded within a day. " * 20


def end(process, number):
    """Twice, as when a terminal closes or a user is impatient."""
    process.send_signal(number)
    process.send_signal(number)
    err = process.communicate(timeout=60)[1]
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number), err
    assert all(line.startswith("[talk] ") and "unexpected" not in line for line in err.splitlines() if line), err


def assert_all_is_whole(root):
    assert run("archive", "list").returncode == 0
    assert not list(root.glob(".*"))
    for session in archive.sessions(root):
        sounds = [soundfile.read(clip)[0] for clip in archive.clips(session)]
        assert len(sounds) == len((session / archive.TRANSCRIPT).read_text().splitlines())


@pytest.mark.parametrize("uses_service", ["1", "0"])
def test_each_signal_to_a_command_that_speaks_queues_or_listens(uses_service, room, tmp_path):
    """All four ask at once, so that each speaks in its turn; and beside each is one that is ended as it queues."""

    def start(*arguments, agent):
        return room.start(*arguments, TALK_AGENT=agent, TALK_SERVICE=uses_service)

    def holders():
        return {sign.name.split("~")[3] for sign in runtime_path().glob("signs*/*~speaking~*")}

    speakers = {f"speaker{number}": start("speak", LONG, agent=f"speaker{number}") for number in SIGNALS}
    for number in SIGNALS:
        speaker = speakers.pop(eventually(lambda: holders() & speakers.keys()).pop())
        room.sound(room.now)
        queued = start("speak", "--no-listen", "Never said.", agent="queued")
        assert "waiting for" in queued.stderr.readline()
        end(queued, number)
        end(speaker, number)
    room.until(lambda: not room.microphone_open() and not len(room.sounding(room.now - 0.5)))
    lock = AudioLock()
    eventually(lambda: lock.look() or not lock.claim("next"))
    lock.release()
    assert_all_is_whole(tmp_path / "archive")
    assert not list(tmp_path.glob("archive/*queued"))


def test_each_signal_while_loading_or_waiting_on_the_bus(room, tmp_path):
    loading = [room.start("listen", TALK_SERVICE="0", TALK_AGENT=f"a{number}") for number in SIGNALS]
    waiting = [room.start("bus", "wait", TALK_AGENT=f"b{number}") for number in SIGNALS]
    for number, process in zip(SIGNALS, loading, strict=True):
        eventually(lambda number=number: (runtime_path() / f"agents/a{number}.json").exists())
        end(process, number)
    eventually(lambda: len(list(tmp_path.glob("bus/**/waiter"))) == len(SIGNALS))
    for number, process in zip(SIGNALS, waiting, strict=True):
        end(process, number)
    room.until(lambda: not room.microphone_open())
    writer.post(tmp_path / "bus", "other", "Still here.")
    assert run("bus", "wait", TALK_AGENT=f"b{signal.SIGKILL}").stdout == "Still here.\n"


def test_each_signal_to_the_service(room, service, tmp_path):
    for number in SIGNALS:
        asked, process = room.now, room.start("speak", LONG)
        room.sound(asked)
        os.kill(service().pid, number)
        said = "died" if number == signal.SIGKILL else "was stopped"
        assert f"[talk] error: the service {said}" in process.communicate(timeout=60)[1]
        room.until(lambda: not room.microphone_open() and not len(room.sounding(room.now - 0.3)))
        FileLock(runtime_path() / "audio.lock", timeout=30).acquire().lock.release()
    assert_all_is_whole(tmp_path / "archive")


def test_a_merge_that_is_ended_keeps_the_last_one(tmp_path):
    (session := tmp_path / "archive/day").mkdir(parents=True)
    soundfile.write(session / archive.MERGED, np.zeros(48_000), 48_000, "OPUS", format="OGG")
    before = (session / archive.MERGED).read_bytes()
    os.mkfifo(session / "20270101T000000Z-1-heard-user.opus")  # at which the merge waits
    for number in SIGNALS:
        process = subprocess.Popen([*TALK, "archive-merge", "day"], stderr=subprocess.PIPE, text=True)
        eventually(lambda: archive.half_merged(session))
        end(process, number)
        assert ((session / archive.MERGED).read_bytes(), len(archive.half_merged(session))) == (before, number == 9)
    assert run("archive", "prune", "day", "--yes").returncode == 0
    assert not session.exists()


@pytest.mark.skipif(not shutil.which("bash"), reason="it needs a shell with job control")
def test_the_shell_works_after_the_loop_s_screen_is_killed(chat, no_audio, tmp_path):
    loop = shlex.join([*TALK, "loop", "--chat-url", chat.url])
    with Terminal(["bash", "--norc", "-i"], HISTFILE="") as shell:
        shell.type(f"stty -g >before; sh -c 'echo $$ >pid; exec \"$@\"' sh {loop}; stty -g >after\r")
        shell.until(lambda: any(row.startswith("IDLE") for row in shell.rows))
        while shell.read(0.3):
            pass
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
        shell.type("echo $((6 * 7))\r")
        shell.until(lambda: "42" in shell.rows)
        assert (tmp_path / "after").read_text() == (tmp_path / "before").read_text()
        assert not shell.screen.cursor.hidden


def test_a_turn_that_could_not_be_printed_is_not_lost(room, tmp_path):
    store.save(SessionRecord("agent", turns=(Turn(time.time(), "Do not deploy."),), active_at=time.time()))
    writer.post(tmp_path / "bus", "other", "Ready.")
    nobody, unread = os.pipe()
    os.close(nobody)
    for command in (["listen"], ["listen", "--json"], ["bus", "read"], ["bus", "wait"]):
        for redirection in (">&-", ""):
            shell = ["sh", "-c", f'exec "$@" {redirection}', "sh", *TALK, *command]
            result = subprocess.run(shell, stdout=unread, stderr=subprocess.PIPE, text=True, env=os.environ | room.env)
            result.stdout, result.stderr = "", result.stderr.replace("[talk] from other on the bus\n", "")
            assert_fails(result, "cannot print")
    os.close(unread)
    without_the_others = ["sh", "-c", 'exec "$@" <&- 2>&-', "sh", *TALK, "listen"]
    assert subprocess.check_output(without_the_others, env=os.environ | room.env) == b"Do not deploy.\n"
    assert run("bus", "read").stdout == "Ready.\n"
