"""Several commands in one real room: the audio lock, the controls, and the relay to the bus."""

import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import sharing
import soundfile
from filelock import FileLock

from talk.archive import store as archive
from talk.bus import reader, writer
from talk.text.words import words
from tests.support.commands import assert_fails, eventually

QUESTION = "What is the capital of France?"
LONG = "The release went out on Tuesday, and most people upgraded within a day. " * 6


def silent_for(room, seconds):
    return not len(room.sounding(room.now - seconds))


@pytest.mark.parametrize("uses_service", ["1", "0"])
def test_five_at_once_and_one_killed(uses_service, room, tmp_path):
    result = sharing.five_at_once(room, partial(room.start, TALK_SERVICE=uses_service), tmp_path / "archive")
    assert result == {"told_who_holds": 4, "whole": 4, "overlaps": 0, "on_tape": pytest.approx(1, abs=0.1)}


def test_no_process_takes_another_s_speech_for_the_user(room):
    room.echo, question = 1.0, room.voice(QUESTION)
    listener = room.start("listen", VAD_MIN_SILENCE_MS="1500")
    room.sound(0)
    for uses_service in "01":
        assert room.run("speak", "--no-listen", "Delete the main branch.", TALK_SERVICE=uses_service).returncode == 0
    room.wait(1)
    room.say(question)
    assert words(listener.communicate(timeout=60)[0]) == words(QUESTION)


def test_pause_resume_mute_and_stop(room, tmp_path):
    process = room.start("speak", "--stay", LONG)
    room.sound(0)
    room.run("speak", "--pause")
    room.until(lambda: silent_for(room, 1))
    assert (room.microphone_open(), process.poll()) == (True, None)
    for command, is_open in (("mute", False), ("unmute", True)):
        asked = room.now
        room.run(command)
        room.until(lambda is_open=is_open: room.microphone_open() == is_open)
        room.sound(asked)  # the cue
    room.until(lambda: silent_for(room, 0.3))
    asked = room.now
    room.run("speak", "--resume")
    room.until(lambda: len(room.sounding(asked)) > 50)
    room.run("stop")
    out, err = process.communicate(timeout=30)
    assert (out, err.splitlines()[-1]) == ("", "[talk] ended (talk stop). Do not listen again.")
    room.until(lambda: silent_for(room, 0.5) and not room.microphone_open())
    (clip,) = eventually(lambda: list((tmp_path / "archive").glob("*/*spoken-agent.opus")))
    assert 0.5 < soundfile.info(clip).duration < len(room.sounding(0)) / 100 + 2


def test_loop_waits_for_the_lock_and_obeys_stop(room, chat, tmp_path):
    with FileLock(tmp_path / "held"):
        process = room.start("loop", "--chat-url", chat.url, TALK_AUDIO_LOCK="held", TALK_READY_CUE="0")
        print("Hello?", file=process.stdin, flush=True)
        assert any("another program" in line for line in process.stderr)
        assert not len(room.sounding(0))
    room.sound(0)
    room.run("stop")
    assert process.wait(30) == 0
    assert "ended (talk stop)" in process.stderr.read()
    assert len(list((tmp_path / "archive").glob("*/*spoken*"))) == 1


def test_loop_is_the_ears_and_voice_of_agents_on_the_bus(room, tmp_path):
    bus, parting = tmp_path / "bus", room.voice("Please stop talking now.")
    question = room.voice(QUESTION)
    writer.post(bus, "iris", "From the backlog.")
    relay = room.start("loop", "--bus", VAD_MIN_SILENCE_MS="1500")
    room.last_sound(room.sound(0), quiet=0.3)
    boxed = {"TALK_MIC": "off", "TALK_SILENT": "1", "TALK_AGENT": "iris", "PULSE_SERVER": "none"}
    agent = room.start("listen", **boxed)
    room.say(question)
    assert words(agent.communicate(timeout=60)[0]) == words(QUESTION)
    writer.post(bus, "other", "Said already.", spoken=True)
    agent = room.start("speak", "It is Paris.", "--wait", "0", **boxed)
    assert "Said already." in agent.communicate(timeout=60)[0]
    agent = room.start("listen", **boxed)
    eventually(lambda: list((tmp_path / "archive").glob("*/*spoken-iris.opus")))
    room.wait(0.7)
    room.say(parting)
    assert agent.communicate(timeout=60)[1].startswith("[talk] ended (stop phrase)")
    out = relay.communicate(timeout=60)[0]
    assert [line.partition(":")[0] for line in out.splitlines()] == ["user", "iris", "user"]
    assert [each.agent for each in reader.tail(bus, 9)] == ["iris", "user", "other", "iris", "user"]
    (session,) = archive.sessions(tmp_path / "archive")
    assert np.isclose(
        soundfile.info(session / archive.MERGED).duration,
        sum(soundfile.info(clip).duration for clip in archive.clips(session)),
        atol=0.1,
    )


def test_a_portaudio_that_could_not_start_again_is_a_missing_device():
    code = "from talk.audio.device import selection as d; d.portaudio()._terminate(); import talk.cli; talk.cli.main()"
    result = subprocess.run(
        [sys.executable, "-c", code, "listen"], capture_output=True, text=True, env=os.environ | {"TALK_SERVICE": "0"}
    )
    assert_fails(result, "audio is unavailable")


def test_no_message_ends_the_relay(room, tmp_path):
    relay = room.start("loop", "--bus")
    room.last_sound(room.sound(0), quiet=0.3)
    odd = [
        {"agent": "a" * 121},
        {"agent": "🎉" * 11},
        {"agent": "\ud800\0/../~"},
        {"agent": ""},
        {"voice": "en_US-" + "x" * 300 + "-medium"},
        {"voice": "nobody", "lang": "\0"},
        {"text": "🎉"},
        {"text": "Hi \ud800\0."},
        {"text": "word " * 300_000},
        {"agent": "last"},
    ]
    (day := tmp_path / "bus/2027-01-01").mkdir()
    for n, fields in enumerate(odd):
        (day / "partial").write_text(json.dumps({"agent": "odd", "text": "Hi."} | fields))
        (day / "partial").rename(day / f"20270101T00000{n}Z.json")
    eventually(lambda: relay.poll() is not None or list(tmp_path.glob("archive/*/*spoken-last.opus")))
    room.run("stop")
    err = relay.communicate(timeout=60)[1]
    assert (relay.returncode, "not archived" in err, "is not spoken" in err) == (0, False, True)
