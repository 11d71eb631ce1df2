"""The archive's commands, and what a conversation leaves in it."""

import json
import os
import re
import shutil
import stat
import subprocess
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import soundfile

from talk.archive import store as archive
from talk.archive.recorder import Recorder
from talk.archive.recovery import ENDING
from talk.text.words import words
from tests.support.commands import BASE, TALK, assert_fails, eventually, run
from tests.support.engines import configured
from tests.support.room import RATE, SPEAKER

QUESTION = "What is the capital of France?"


@pytest.fixture
def add(tmp_path):
    """Stores a tone as a clip."""

    def store(hertz, session="day", ago_s=0, bitrate=32_000):
        settings = configured(BASE, audio_dir=str(tmp_path / "archive"), session=session, audio_bitrate=bitrate)
        clip = archive.Clip(settings, "iris", 16_000, datetime.now(UTC) - timedelta(seconds=ago_s))
        clip.write(0.2 * np.sin(2 * np.pi * hertz * np.arange(16_100, dtype="f") / 16_000))
        clip.keep(settings, f"{hertz} Hz")
        return tmp_path / "archive" / session

    return store


def pitch(sound):
    return np.abs(np.fft.rfft(sound, RATE)).argmax()


def test_a_conversation_is_kept_and_merged_after_the_stop_phrase(room, tmp_path):
    parting = np.concatenate([room.voice(QUESTION), np.zeros(RATE // 2), room.voice("Please stop talking now.")])
    agent = {"TALK_AGENT": "iris", "VAD_MIN_SILENCE_MS": "1500", "TALK_AUDIO_BITRATE": "16k"}
    process = room.start("speak", "Is there **anything** else?", **agent)
    room.last_sound(room.sound(0), quiet=0.6)
    room.say(parting)
    assert words(process.communicate(timeout=60)[0]) == words(QUESTION)
    assert room.run("speak", "It is Paris.", **agent).stderr.startswith("[talk] ended")
    folder = tmp_path / "archive" / f"{datetime.now(UTC):%Y-%m-%d}-iris"
    eventually(lambda: len(archive.clips(folder)) == 3)
    clips, merged = archive.clips(folder), folder / "conversation.opus"
    total = sum(soundfile.info(clip).duration for clip in clips)
    eventually(lambda: merged.exists() and soundfile.info(merged).duration == pytest.approx(total, abs=0.1))
    kinds = [re.fullmatch(r"\d{8}T\d{12}Z-\d+-(.+)\.opus", clip.name)[1] for clip in clips]
    assert kinds == ["spoken-iris", "heard-user", "spoken-iris"]
    assert {(info.samplerate, info.channels, info.subtype) for info in map(soundfile.info, clips)} == {
        (RATE, 1, "OPUS")
    }
    assert 8 * merged.stat().st_size / total == pytest.approx(16_000, rel=0.3)
    assert {stat.S_IMODE(path.stat().st_mode) for path in [folder.parent, folder, *folder.iterdir()]} == {0o600, 0o700}
    assert "iris: Is there **anything** else?" in (folder / "transcript.txt").read_text()
    assert words(QUESTION) == words(room.run("listen", "--file", clips[1]).stdout)[:6]
    posted = json.loads(run("bus", "tail", "--json").stdout)["messages"]
    assert [(each["spoken"], each["voice"]) for each in posted] == [(True, "en_US-ljspeech-medium")] * 2


def test_merging_is_in_order_and_doubles_nothing(add):
    folder = add(900, bitrate=256_000)
    add(300, ago_s=20, bitrate=6000)
    add(600, ago_s=10)
    (folder / "20200101T000000Z-1-heard-user.opus").write_bytes(b"not Opus")
    for arguments in ([], ["day"], [folder]):
        result = run("archive-merge", *arguments)
        assert (result.stdout, result.stderr.count("left out")) == (f"{folder / 'conversation.opus'}\n", 1)
    sound, _ = soundfile.read(folder / "conversation.opus")
    assert [pitch(part[2000:-2000]) for part in np.array_split(sound, 3)] == [300, 600, 900]
    assert len(sound) / RATE == pytest.approx(3.02, abs=0.06)
    if shutil.which("opusinfo"):
        assert "WARNING" not in subprocess.check_output(["opusinfo", folder / "conversation.opus"], text=True)
    assert_fails(run("archive-merge", "absent"), "no session absent")


def test_nothing_is_deleted_unasked(add):
    old, new = add(300, "old"), add(600, "new")
    (old / "notes.txt").write_text("mine")
    os.utime(archive.clips(old)[0], (time.time() - 10 * 86_400,) * 2)
    listed = json.loads(run("archive", "list", "--json").stdout)["sessions"]
    assert [(each["session"], each["clips"]) for each in listed] == [("old", 1), ("new", 1)]
    assert_fails(run("archive", "prune"), "--older-than")
    assert_fails(run("archive", "prune", "--older-than", "7"), "would delete old", "--yes")
    assert_fails(run("archive", "prune", "..", "--yes"), "no session")
    assert run("archive", "prune", "--older-than", "7", "--yes").stdout == "Deleted old.\n"
    assert ([path.name for path in old.iterdir()], len(archive.clips(new))) == (["notes.txt"], 1)


def test_a_service_that_has_long_run_still_files_what_another_process_left(add, tmp_path, capsys):
    (sound,) = archive.clips(add(300))
    with Recorder(settings := configured(BASE, audio_dir=str(tmp_path / "archive"))) as recorder:
        recorder._writer.submit(lambda: None).result()
        (left := tmp_path / f"archive/.left{ENDING}").mkdir()
        shutil.copy(sound, left / "sound.opus")
        (left / "label").write_text(json.dumps(["20270101T000000Z-1", "2027-01-01T00:00:00Z", "killed", None]))
        recorder.recover(settings)
    assert str(archive.clips(tmp_path / "archive/killed")[0]) in capsys.readouterr().err


def test_play(add, room):
    add(300, ago_s=10)
    add(600)
    assert room.run("archive", "play").returncode == 0
    times = room.sounding(0)
    ends = [room.tape(at)[: RATE // 4, SPEAKER] for at in (times[0], times[-1] - 0.25)]
    assert [pitch(sound) for sound in ends] == pytest.approx([300, 600], abs=5)


def test_a_full_disk_costs_only_the_recording(room, tmp_path):
    (tmp_path / "in the way").touch()
    result = room.run("speak", "--no-listen", "Hello there.", TALK_AUDIO_DIR="in the way/archive")
    assert (result.returncode, result.stderr.count("[talk] a recording was not archived")) == (0, 1)
    assert len(room.sounding(0)) > 30
    assert room.run("speak", "--no-listen", "Hi.", TALK_AUDIO_ARCHIVE="0").stderr == ""
    assert not (tmp_path / "archive").exists()


def test_a_write_that_fails_part_way_leaves_no_file(prepared, tmp_path):
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 4; exec "$@"', "sh", *TALK]
    text = "This sentence takes more room than the limit allows."
    assert_fails(subprocess.run([*limited, "speak", "-o", "a.opus", text], capture_output=True, text=True), "a.opus")
    assert not list(tmp_path.glob("*a.opus*"))
