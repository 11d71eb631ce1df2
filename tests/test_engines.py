import json
from itertools import pairwise

import numpy as np
import onnxruntime
import pytest
import soundfile
from conftest import BASE
from hypothesis import given
from hypothesis import strategies as st

from talk.audio.files import read_audio
from talk.audio.samples import RATE, silence
from talk.engines import choose, hub, mel, models
from talk.engines.piper import Piper
from talk.engines.piper_sound import Sound
from talk.engines.protocols import PLAIN, Cancel, Joint, Recognized
from talk.engines.tempo import hastened
from talk.engines.whisper import continuation, repeated_tail
from talk.session.recording import transcribe_file
from talk.session.script import Passage, Script
from talk.session.voicing import voiced
from talk.sim.user import spoken
from talk.text.words import words

SENTENCE = "Please run the tests again and show me the end of the report."


@pytest.fixture(scope="module")
def whisper(prepared):
    return choose.recognizer(BASE)()


def test_the_mel_filters_are_whispers_own():
    published = json.loads(hub.download("openai/whisper-base", "preprocessor_config.json").read_bytes())
    assert np.allclose(mel._filters(80), published["mel_filters"], atol=1e-6)


def test_a_draft_saves_passes_and_changes_no_word(whisper, clip, monkeypatch):
    audio, passes, step = read_audio(clip(SENTENCE), RATE), [], whisper._step
    monkeypatch.setattr(whisper, "_step", lambda *given: passes.append(1) or step(*given))
    plain = whisper.transcribe(audio, Recognized(), Cancel())
    assert words(plain.text) == words(SENTENCE)
    wrong = Recognized(tokens=(*plain.tokens[:4], 1000, 2000, *plain.tokens[5:]))
    for draft in (plain, wrong):
        passes.clear()
        assert words(whisper.transcribe(audio, draft, Cancel()).text) == words(SENTENCE)
        assert len(passes) < len(plain.tokens) / 2


def test_a_cancelled_recognition_breaks_off(whisper, clip):
    cancel = Cancel()
    cancel.request()
    with pytest.raises(Exception, match="terminate"):
        whisper.transcribe(read_audio(clip(SENTENCE), RATE), Recognized(), cancel)


@given(st.lists(st.integers(0, 3), max_size=30), st.lists(st.integers(0, 3), min_size=1, max_size=30))
def test_drafts_and_repeats_on_any_tokens(draft, tokens):
    guess = list(continuation(draft, tokens))
    assert not guess or draft[-len(guess) - 1 :] == [tokens[-1], *guess]
    surplus = repeated_tail(tokens, 4, 2)
    assert not surplus or any(tokens[-surplus:] == tokens[-surplus - p : -p] for p in range(1, surplus + 1))
    assert repeated_tail(tokens * 4, 4, 2)


def test_piper_in_chunks_equals_piper_whole(prepared):
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    piper = Piper(models.voice_model(BASE).folder, 1.0, 0)
    piper._feed["scales"] = scales = np.array([0, 1, 0], np.float32)  # no randomness
    chunks = list(piper.synthesize(SENTENCE))
    streamed = np.concatenate([chunk.samples for chunk in chunks])
    ids = np.array([piper._voice.phonemes_to_ids(piper._phonemes(SENTENCE))])
    original = onnxruntime.InferenceSession(hub.download(models.VOICE_REPO, name))
    whole = original.run(None, {"input": ids, "input_lengths": np.array([ids.shape[1]]), "scales": scales})[0].ravel()
    assert len(chunks) > 2
    assert np.abs(whole[-len(streamed) :] - streamed).max() < 1e-4


def test_a_clause_begun_early_runs_on_with_no_click_and_no_word_lost(prepared, whisper):
    pieces = ["Something was", "a little odd about", "the garden this morning."]
    script, piper = Script(pieces, "en", "en", {0: Joint("a"), 1: Joint("the")}), choose.synthesizer(BASE)()
    parts = [np.concatenate([each.samples for each in voiced(piper, script[n], RATE, 6)]) for n in range(3)]
    whole = np.concatenate(parts)
    assert words(whisper.transcribe(whole, Recognized(), Cancel()).text) == words(" ".join(pieces))
    jerks = np.abs(np.diff(whole, 2))
    for joint in np.cumsum([len(part) for part in parts[:2]]):
        assert jerks[joint - 3 : joint + 3].max() < jerks[joint - 400 : joint + 400].max()


def test_each_word_starts_where_it_is_heard(prepared, whisper):
    text, starts, samples = "We counted 1984 apples in the garden yesterday morning.", [], np.zeros(0, np.float32)
    for chunk in voiced(choose.synthesizer(BASE)(), Passage(text, "", PLAIN), RATE, 6):
        starts += [len(samples) + round(start * RATE) for start in chunk.word_starts]
        samples = np.concatenate([samples, chunk.samples])
    assert len(starts) == len(text.split())
    assert all(earlier < later for earlier, later in pairwise(starts))
    assert words(whisper.transcribe(samples[starts[-2] :], Recognized(), Cancel()).text) == ["yesterday", "morning"]
    assert samples[0] == samples[-1] == 0


def test_speed_changes_the_length_by_that_factor(prepared, monkeypatch):
    monkeypatch.setattr(Sound, "to_end", lambda it: [np.ones(it.length * 256, np.float32)])  # the vocoder is slow

    def length(speed):
        piper = Piper(models.voice_model(BASE).folder, speed, 0)
        piper._feed["scales"][2] = 0  # the phonemes' lengths are otherwise random
        chunks = list(voiced(piper, Passage(SENTENCE, "Yes.", PLAIN), RATE, 6))
        assert sum(len(chunk.word_starts) for chunk in chunks) == len(SENTENCE.split())
        return sum(len(chunk.samples) for chunk in chunks)

    usual = length(1)
    assert [usual / length(0.5), usual / length(3)] == pytest.approx([0.5, 3], rel=0.1)


@pytest.mark.parametrize("pitch", [90, 220])
def test_hastened_sound_keeps_its_pitch_across_chunks(pitch):
    tone = np.sin(2 * np.pi * pitch * np.arange(2 * RATE, dtype=np.float32) / RATE)
    fast = np.concatenate(list(hastened(np.array_split(tone, 37), 2, RATE)))
    assert len(fast) == pytest.approx(RATE, rel=0.02)
    assert np.abs(np.fft.rfft(fast, RATE)).argmax() == pytest.approx(pitch, abs=2)


def test_a_file_loses_none_of_several_like_sentences(prepared, tmp_path):
    voice, places = choose.synthesizer(BASE)(), ["London", "Paris", "Berlin", "Madrid"]
    said = [part for place in places for part in (spoken(voice, f"I am calling from {place}.", RATE), silence(RATE))]
    soundfile.write(tmp_path / "calls.wav", np.concatenate(said), RATE)
    assert words(transcribe_file(tmp_path / "calls.wav", BASE)).count("calling") == len(places)
