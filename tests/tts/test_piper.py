"""Piper's streamed speech, and its speed."""

import json
from itertools import pairwise

import numpy as np
import onnxruntime
import pytest

from talk.audio.samples import RATE
from talk.audio.tempo import sped_up
from talk.cancel import Cancel
from talk.models import hub
from talk.stt.recognizer import Transcript
from talk.text.words import words
from talk.tts.piper import VOICE_REPO
from talk.tts.piper import models as piper_models
from talk.tts.piper.phonemes import phonemes_of
from talk.tts.piper.synthesis import Piper
from talk.tts.piper.vocoder import ClauseVocoder
from talk.tts.plan import PlannedChunk, SynthesisPlan
from talk.tts.render import render
from talk.tts.synthesizer import PLAIN, ClauseBreak
from tests.stt.test_whisper import SENTENCE
from tests.support import engines, stand_ins
from tests.support.commands import BASE


def test_piper_in_chunks_equals_piper_whole(prepared):
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    piper = Piper(piper_models(BASE)[0].folder, 1.0, 0)
    scales = np.array([0, 1, 0], np.float32)  # no randomness
    piper._feed["scales"] = scales
    chunks = list(piper.synthesize(SENTENCE))
    streamed = np.concatenate([chunk.samples for chunk in chunks])
    ids = np.array([piper._voice.phonemes_to_ids(phonemes_of(SENTENCE, piper._voice))])
    original = onnxruntime.InferenceSession(hub.download(VOICE_REPO, name))
    whole = original.run(None, {"input": ids, "input_lengths": np.array([ids.shape[1]]), "scales": scales})[0].ravel()
    assert len(chunks) > 2
    assert np.abs(whole[-len(streamed) :] - streamed).max() < 1e-4


def test_a_clause_begun_early_runs_on_with_no_click_and_no_word_lost(prepared, whisper):
    chunks = ["Something was", "a little odd about", "the garden this morning."]
    plan = SynthesisPlan(chunks, "en", "en", {0: ClauseBreak("a"), 1: ClauseBreak("the")})
    piper = engines.synthesizer(BASE)()
    parts = [np.concatenate([each.samples for each in render(piper, plan[n], RATE, 6)]) for n in range(3)]
    whole = np.concatenate(parts)
    assert words(whisper.transcribe(whole, Transcript(), Cancel()).text) == words(" ".join(chunks))
    jerks = np.abs(np.diff(whole, 2))
    for joint in np.cumsum([len(part) for part in parts[:2]]):
        assert jerks[joint - 3 : joint + 3].max() < jerks[joint - 400 : joint + 400].max()


def test_each_word_starts_where_it_is_heard(prepared, whisper):
    text = "We counted 1984 apples in the garden yesterday morning."
    starts = []
    samples = np.zeros(0, np.float32)
    for chunk in render(engines.synthesizer(BASE)(), PlannedChunk(text, "", PLAIN), RATE, 6):
        starts += [len(samples) + round(start * RATE) for start in chunk.word_starts]
        samples = np.concatenate([samples, chunk.samples])
    assert len(starts) == len(text.split())
    assert all(earlier < later for earlier, later in pairwise(starts))
    assert words(whisper.transcribe(samples[starts[-2] :], Transcript(), Cancel()).text) == ["yesterday", "morning"]
    assert samples[0] == samples[-1] == 0


def test_speed_changes_the_length_by_that_factor(prepared, monkeypatch):
    # The real vocoder is slow.
    monkeypatch.setattr(ClauseVocoder, "to_end", lambda it: [np.ones(it.planned_frames * 256, np.float32)])

    def length(speed):
        piper = Piper(piper_models(BASE)[0].folder, speed, 0)
        piper._feed["scales"][2] = 0  # the phonemes' lengths are otherwise random
        chunks = list(render(piper, PlannedChunk(SENTENCE, "Yes.", PLAIN), RATE, 6))
        assert sum(len(chunk.word_starts) for chunk in chunks) == len(SENTENCE.split())
        return sum(len(chunk.samples) for chunk in chunks)

    usual = length(1)
    assert [usual / length(0.5), usual / length(3)] == pytest.approx([0.5, 3], rel=0.1)


@pytest.mark.parametrize("pitch", [90, 220])
def test_sped_up_sound_keeps_its_pitch_across_chunks(pitch):
    tone = np.sin(2 * np.pi * pitch * np.arange(2 * RATE, dtype=np.float32) / RATE)
    fast = np.concatenate(list(sped_up(np.array_split(tone, 37), 2, RATE)))
    assert len(fast) == pytest.approx(RATE, rel=0.02)
    assert np.abs(np.fft.rfft(fast, RATE)).argmax() == pytest.approx(pitch, abs=2)


def test_a_voice_that_cannot_be_split_speaks_as_its_default_speaker(prepared, tmp_path):
    stand_ins.save(
        tmp_path / "other.onnx",
        """g (int64[1, n] input, int64[1] input_lengths, float[3] scales, int64[1] sid) => (float[m] output) {
            ten = Constant<value_float = 10.0>()
            each = Constant<value_int = 500>()
            speaker = Cast<to = 1>(sid)
            level = Div(speaker, ten)
            length = Mul(input_lengths, each)
            output = Expand(level, length)
        }""",
    )
    config = json.loads((piper_models(BASE)[0].folder / "voice.json").read_bytes())
    (tmp_path / "other.onnx.json").write_text(json.dumps(config | {"num_speakers": 4, "default_speaker_id": 3}))
    piper = engines.synthesizer(engines.configured(BASE, voice="other.onnx", models_dir="models"))()

    def spoken(chunks, breaks):
        plan = SynthesisPlan(chunks, "en", "en", breaks)
        return np.concatenate([each.samples for n in range(len(chunks)) for each in render(piper, plan[n], RATE, 6)])

    whole = spoken(["Something was odd."], {})
    assert np.median(whole) == pytest.approx(0.3, abs=0.01)
    assert len(spoken(["Something was", "odd."], {0: ClauseBreak("odd")})) == len(whole)
