"""The segments that `listen --file --json` gives."""

import json
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.files import read_audio
from talk.audio.samples import FRAME, FRAME_S, RATE
from talk.stt.parts import Part
from talk.stt.recognizer import Transcript
from talk.stt.sentence_times import timed_sentences
from talk.text.words import words
from tests.support.commands import run

PAUSES_S = {  # before each sentence
    "The build finished a minute ago and everything passed.": 3,
    "Can you show me the report?": 0.5,
    "I would like to read it before the meeting.": 20,
    "Thank you very much.": 0.7,
}


def test_each_sentence_has_its_times_in_the_recording(clip):
    audio = np.zeros(0)
    times = []
    for sentence, pause_s in PAUSES_S.items():
        speech = read_audio(clip(sentence), RATE)
        loud = np.flatnonzero(np.abs(speech) > 0.02)
        start_s = len(audio) / RATE + pause_s
        audio = np.concatenate([audio, np.zeros(round(pause_s * RATE)), speech[loud[0] : loud[-1]]])
        times += [start_s, len(audio) / RATE]
    soundfile.write("a.wav", np.pad(audio, (0, RATE)), RATE)
    result = json.loads(run("listen", "--json", "--file", "a.wav").stdout)
    segments = result["segments"]
    assert [words(each["text"]) for each in segments] == [words(sentence) for sentence in PAUSES_S]
    assert [each[edge] for each in segments for edge in ("start", "end")] == pytest.approx(times, abs=0.3)
    assert {each["language"] for each in segments} == {"en"}
    assert " ".join(each["text"] for each in segments) == result["text"]


def test_a_file_without_speech_has_no_segments(prepared):
    soundfile.write("a.wav", np.zeros(RATE), RATE)
    assert json.loads(run("listen", "--json", "--file", "a.wav").stdout)["segments"] == []


def frames_of(pattern):
    """Each `#` is about a third of a second of voice, and each `.` as much silence."""
    voiced = [mark == "#" for mark in pattern for _ in range(10)]
    return [AudioFrame((n + 1) * FRAME_S, np.full(FRAME, float(each), "f"), each) for n, each in enumerate(voiced)]


def test_without_token_times_the_pauses_and_the_text_are_enough():
    heard = Transcript("Ask Dr. Lee about it. 好的。Then stop, and wait")
    found = timed_sentences(Part(frames_of(".######..##..###.......###."), heard))
    assert [(each.text, round(each.end / FRAME_S / 10)) for each in found] == [
        ("Ask Dr. Lee about it.", 7),
        ("好的。", 11),
        ("Then stop,", 16),
        ("and wait", 26),
    ]


@given(
    st.text("#.", min_size=1, max_size=30),
    st.text("ab A.?,。好7", min_size=1, max_size=40).map(str.strip).filter(bool),
    st.lists(st.floats(0, 30), max_size=10),
)
def test_any_text_is_all_there_in_order(pattern, text, token_times):
    found = list(timed_sentences(Part(frames_of(pattern), Transcript(text, token_times=tuple(token_times)))))
    assert "".join(each.text for each in found).replace(" ", "") == text.replace(" ", "")
    assert all(each.text and 0 <= each.start < each.end for each in found)
    assert all(earlier.end <= later.start for earlier, later in pairwise(found))
