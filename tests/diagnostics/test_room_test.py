"""`talk status --room`, on simulated devices and the virtual clock."""

import json
import os
from functools import cache, partial
from pathlib import Path

import pytest

from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.cli import status_room
from talk.diagnostics.room_test import recording
from talk.diagnostics.sim.clock import VirtualJobs
from talk.errors import TalkError
from talk.session import controls
from talk.session.resources import SessionResources
from talk.text.words import words
from talk.tts.sample import spoken
from tests.support import engines, simulated_system
from tests.support.commands import BASE

SENTENCE = "What is the capital of France?"
system = simulated_system.system


@cache
def speech(text):
    return spoken(engines.synthesizer(BASE)(), text, RATE)


@pytest.fixture
def report(system, whisper, clip, capsys, monkeypatch):
    """Runs the test with a user who answers, and returns its JSON and the parts that it finds at fault."""
    room = system.room
    system.get_portaudio_version = lambda: (19, "PortAudio V19")
    monkeypatch.setattr(status_room, "SessionResources", partial(SessionResources, jobs=VirtualJobs(room, {})))
    monkeypatch.setattr(status_room, "recognizer_loader", lambda *_: lambda: whisper)
    monkeypatch.setattr(status_room, "synthesizer_loader", lambda *_: object)
    monkeypatch.setattr(recording, "spoken", lambda voice, text, rate: speech(text))

    def user():
        while "say any sentence" not in capsys.readouterr().err:
            yield from room.wait(0.1)
        yield from room.wait(len(speech(recording.PROMPT)) / RATE + 0.5)
        yield from room.say(read_audio(clip(SENTENCE), RATE))

    def run():
        room.script = user()
        status = status_room.report_room(engines.configured(BASE, xai_api_key="s3cret"), as_json=True)
        found = json.loads(capsys.readouterr().out)
        faults = [each for each in found["parts"] if not each["ok"]]
        assert status == bool(faults)
        assert all(each["remedy"] for each in faults)
        return found, [each["part"] for each in faults]

    return run


def test_the_figures_are_those_of_the_room_and_can_be_shared(system, report, tmp_path):
    system.drift_ppm = 100
    system.zeros_s = 1.0
    found, faults = report()
    figures = found["measurements"]
    assert (faults, words(found["text"])) == ([], words(SENTENCE))
    assert figures["drift_ppm"] == pytest.approx(100, abs=20)
    assert figures["delay_ms"] == pytest.approx(120 + 1000 * simulated_system.OUTPUT_LATENCY_S, abs=30)
    assert figures["microphone_start_ms"] == pytest.approx(1000, abs=100)
    assert (figures["voice_db"], figures["noise_db"]) == pytest.approx((-24, -60), abs=3)
    assert figures["echo_removed_db"] > 15
    assert not any(private in str(found) for private in ("s3cret", str(tmp_path), f"{Path.home()}{os.sep}"))


def test_a_late_loud_and_drifting_speaker_is_named(system, report):
    system.room.echo, system.room.echo_ms, system.drift_ppm = 5, 700, -500
    assert {"delay", "echo removed", "drift"} <= set(report()[1])


def test_a_microphone_without_permission_is_named_and_a_muted_one_stays_closed(system, report):
    system.zeros_s = 1000
    found, faults = report()
    assert (faults, found["measurements"]["delay_ms"]) == (["level", "heard"], None)
    controls.give("mute")
    began = system.room.now
    with pytest.raises(TalkError, match="talk unmute"):
        report()
    assert system.room.now == began
