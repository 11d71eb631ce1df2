"""A turn that goes on and on, and what is left of it when something dies halfway."""

import os
import re
import shlex
import signal
from threading import Thread

import numpy as np
import pytest
import soundfile
from long_turn import dictation, numbers

from talk.archive import store as archive
from talk.audio.capture.pipeline import AudioFrame
from talk.audio.files import read_audio
from talk.audio.samples import FRAME, FRAME_S, RATE
from talk.cancel import NEVER, Cancel
from talk.errors import TalkError
from talk.stt.incremental import IncrementalTranscript
from talk.stt.recognizer import Recognizer, Transcript
from talk.text.words import words
from tests.support import engines
from tests.support.commands import BASE, run
from tests.support.engines import configured
from tests.support.virtual_agents import VirtualAgents

RAMBLE = "Please do not delete the branch until the tests have passed, and then send the report to everyone. "


def named_file(message):
    return shlex.split(re.search(r"`(talk listen --file .*?)`", message)[1])[3]


def microphones(room):
    return room.pactl("list", "source-outputs").count('media.name = "ALSA Capture"')


def test_every_number_comes_once_and_in_order_however_often_the_wait_runs_out(prepared):
    sound, said = dictation(42, RATE, pause_s=0.12)
    agents, whisper, outcomes = (
        VirtualAgents(sound, configured(BASE, audio_archive=False)),
        engines.recognizer(BASE),
        [],
    )
    agents.jobs._lags = {"stt": 9}  # a slow machine, which keeps the test short

    def story():
        agents.begin_saying("")
        while not agents.printed:
            outcomes.append((yield from agents.command(recognizer=whisper, wait_s=10, stay_timeout_s=1)))
            yield from agents.wait(3)

    agents.play(story())
    assert [numbers(turn) for turn in agents.printed] == [said]
    assert [each.reason for each in outcomes[:3]] == ["hearing"] * 3


@pytest.mark.parametrize("fault", [MemoryError(), TalkError("the server has gone", "Start it.")])
def test_when_the_recognizer_dies_halfway_the_user_is_heard_out_and_the_audio_kept(fault, clip, tmp_path):
    sound = np.tile(read_audio(clip(RAMBLE), RATE), 7)
    agents = VirtualAgents(sound, configured(BASE, audio_dir=str(tmp_path / "archive")))

    def story():
        command = agents.command(endpoint_ms=1000)
        agents.begin_saying("Please do not")
        yield from agents.wait(28)
        agents.recognizer_fault = fault
        yield from command
        assert agents.room.now > len(sound) / RATE
        assert "MemoryError" in command.error or "has gone" in command.error
        assert soundfile.info(named_file(command.error)).duration == pytest.approx(len(sound) / RATE, abs=1.5)

    agents.play(story())
    (session,) = archive.sessions(tmp_path / "archive")
    assert soundfile.info(*archive.clips(session)).duration > len(sound) / RATE
    assert (session / archive.TRANSCRIPT).read_text().endswith("user: [not transcribed]\n")


def test_a_streaming_recognizer_that_drops_out_late_is_sent_everything_again():
    class Counter(Recognizer):
        """Each frame holds its own number."""

        def open_stream(self):
            return self

        def add(self, audio):
            if len(audio) and audio[-1] > 2500:
                raise TalkError("the connection was lost", "")

        def words(self, final, cancel):
            return Transcript("So far.")

        def close(self):
            pass

        def transcribe(self, audio, draft, cancel):
            return Transcript(" ".join(f"{n:.0f}" for n in audio[::FRAME]))

    heard = IncrementalTranscript([])
    for n in range(3000):
        heard.add(AudioFrame(n * FRAME_S, np.full(FRAME, n, "f"), True))
        latest = heard.transcribe(Counter(), NEVER) if n % 100 == 99 else None
    assert numbers(latest.text) == list(range(3000)) == list(heard.whole_audio()[::FRAME])


def test_a_process_that_is_ended_in_mid_turn_leaves_the_audio_and_says_where(room, service, tmp_path):
    """The service is killed under one agent and stopped under another, while two more listen without it."""
    sound, root = room.voice(RAMBLE * 3), tmp_path / "archive"
    commands = {
        "killed": room.start("listen"),
        "stopped": room.start("listen", TALK_RUNTIME_DIR=str(tmp_path / "another")),
        "alone": room.start("listen", TALK_SERVICE="0"),
        "unseen": room.start("listen", TALK_SERVICE="0", TALK_AGENT="unseen", TALK_AUDIO_DIR="unseen"),
    }
    other = {"TALK_RUNTIME_DIR": str(tmp_path / "another")}
    try:
        room.until(lambda: microphones(room) == len(commands))
        room.wait(1)
        (user := Thread(target=room.say, args=[sound])).start()
        room.until(lambda: sum(path.stat().st_size > 14_000 for path in tmp_path.glob("*/.*/.*opus*")) == len(commands))
        os.kill(service().pid, signal.SIGKILL)
        commands["alone"].terminate()
        commands["unseen"].kill()
    finally:
        run("service", "stop", **other)
    told = {name: process.communicate(timeout=60)[1] for name, process in commands.items()}
    assert told["killed"].startswith("[talk] error: the service died")
    assert "[talk] error: the service was stopped" in told["stopped"]
    assert not room.microphone_open()
    told["unseen"] = room.run("listen", "--wait", "0.5", TALK_SERVICE="0", TALK_AUDIO_DIR="unseen").stderr
    clips = {named_file(each) for each in told.values()}
    assert [soundfile.info(each).duration > 2 for each in clips] == [True] * len(commands)
    assert words(run("listen", "--file", named_file(told["killed"]), TALK_SERVICE="0").stdout)[:6] == words(RAMBLE)[:6]
    assert (archive.sessions(root)[0] / archive.TRANSCRIPT).read_text().count("user: [not transcribed]") == 3
    assert not list(root.glob(".*"))
    user.join()


def test_settling_goes_on_when_the_next_pause_cancels_the_request():
    class Slow(Recognizer):
        def transcribe(self, audio, draft, cancel):
            request.request()
            return Transcript("" if cancel.requested else "Settled words.")

    heard, request = IncrementalTranscript([]), Cancel()
    for n in range(round(30 / FRAME_S)):
        heard.add(AudioFrame(n * FRAME_S, np.ones(FRAME, "f"), True))
    assert heard.transcribe(Slow(), request).text == "Settled words."
