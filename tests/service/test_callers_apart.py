"""One service works for many commands. What is one's own (its files, limits and notices) stays its own."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from talk.text.words import words
from tests.support.commands import TALK, assert_fails, run

QUESTION = "What is the capital of France?"
PATIENT = {"VAD_MIN_SILENCE_MS": "1500"}

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs a POSIX shell")


def run_after(shell_line, *arguments, **variables):
    command = ["sh", "-c", f'{shell_line}; exec "$@"', "sh", *TALK, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables, timeout=60)


def test_a_warning_about_a_file_goes_to_its_own_command(room, clip):
    soundfile.write("whole.flac", np.tile(soundfile.read(clip(QUESTION))[0], 3), 16_000)
    whole = Path("whole.flac").read_bytes()
    Path("cut.flac").write_bytes(whole[: len(whole) // 2])
    own = room.run("listen", "--file", "cut.flac")
    assert ("France" in own.stdout, "cut short" in own.stderr) == (True, True)
    assert room.run("speak", "--no-listen", "--agent", "other", "Hello.").stderr == ""


def test_a_warning_about_a_voice_does_not_go_to_an_agent_that_is_listening(room):
    question = room.voice(QUESTION)
    listener = room.start("listen", "--agent", "other", **PATIENT)
    room.sound(0)
    failing = {"TTS_ENGINE": "neutts,local", "NEUTTS_URL": "http://127.0.0.1:1"}
    assert "listed next" in room.run("speak", "--no-listen", "Hello.", **failing, **PATIENT).stderr
    room.wait(1)
    room.say(question)
    assert listener.communicate(timeout=60)[1] == ""


@pytest.mark.parametrize(("umask", "mode"), [("022", 0o644), ("027", 0o640)])
def test_a_written_file_follows_the_command_s_umask(umask, mode, prepared, service):
    assert run_after(f"umask {umask}", "speak", "-o", "a.wav", "Hello.", TALK_SEED="").returncode == 0
    assert (bool(service()), stat.S_IMODE(Path("a.wav").stat().st_mode)) == (True, mode)


def test_a_limit_on_memory_is_named_and_is_not_passed_on(room, service):
    for gigabytes in (1, 2):
        assert_fails(run_after(f"ulimit -v {gigabytes * 2**20}", "speak", "Hello.", **room.env), "memory", "ulimit")
    assert_fails(run_after("ulimit -v 300000", "listen", "--file", "a.wav"), "memory")
    assert run_after(f"ulimit -v {4 * 2**20}", "speak", "--no-listen", "Hello.", **room.env).returncode == 0
    assert not service()
    assert room.run("speak", "--no-listen", "Hello.").returncode == 0
    assert run_after(f"ulimit -v {2**20}", "speak", "--no-listen", "Hello.", **room.env).returncode == 0


@pytest.mark.parametrize("kind", ["intents", "cue"])
def test_a_file_that_goes_bad_under_one_agent_fails_no_other(kind, room):
    Path("intents").write_text("deploy: {when: ['^deploy']}")
    soundfile.write("cue", 0.1 * np.sin(np.arange(4000) / 3), 16_000, format="WAV")
    own = {"TALK_AGENT": "own", "TALK_INTENTS": "intents", "TALK_BEEP": "0", "TALK_READY_SOUND": "./cue", **PATIENT}
    other = room.start("listen", "--agent", "other", **PATIENT)
    room.sound(0)
    assert room.run("listen", "--stay", "--wait", "0.5", **own).returncode == 0
    Path(kind).write_text("[")
    # Another speaker closes the devices, and they are then opened again for the agent that stays.
    assert room.run("speak", "--no-listen", "Hello.", TALK_AUDIO_LOCK="elsewhere").returncode == 0
    room.wait(1.5)
    assert other.poll() is None
    assert_fails(room.run("listen", **own), kind)
    room.run("stop")
    assert other.communicate(timeout=60)[1].startswith("[talk] ended")


def test_an_intent_that_would_search_for_hours_holds_up_nobody(room):
    sentence = room.voice("The release went out on Tuesday and most people upgraded within a day.")
    Path("slow.yaml").write_text(r"slow: {when: ['^(\w|\w\w|[a-z ])+\d$']}")
    process = room.start("listen", "--intents", "slow.yaml", **PATIENT)
    room.sound(0)
    room.say(sentence)
    out, err = process.communicate(timeout=30)
    assert (words(out)[-2:], "takes too long" in err) == (["a", "day"], True)


def test_a_cue_that_is_a_pipe_or_far_too_long_is_refused(no_audio):
    os.mkfifo("pipe")
    soundfile.write("long.wav", np.zeros(8000 * 40), 8000)
    assert_fails(run("listen", TALK_BEEP="0", TALK_READY_SOUND="./pipe"), "not a plain file")
    assert_fails(run("listen", TALK_BEEP="0", TALK_READY_SOUND="./long.wav"), "over 30 s")
