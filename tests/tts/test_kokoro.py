"""Kokoro's streamed speech, on a tiny model that is split as the real one is."""

import numpy as np
import pytest

from talk.audio.files import read_audio
from talk.errors import TalkError
from talk.models.cache import EngineCache
from talk.tts import kokoro
from talk.tts.files import write_speech
from talk.tts.synthesizer import NEVER_DUE, Delivery
from tests.support import engines, stand_ins
from tests.support.commands import BASE

TEXT = "The build finished a minute ago and everything passed."


@pytest.fixture
def settings(tmp_path, monkeypatch):
    return engines.configured(BASE, tts="kokoro", **stand_ins.kokoro(tmp_path, monkeypatch))


@pytest.mark.parametrize("text", [TEXT, "No.", " ".join(["again"] * 100)])
def test_a_clause_comes_in_chunks_that_make_up_the_whole(settings, text):
    voice = engines.synthesizer(settings)()
    chunks = [speech.samples for speech in voice.synthesize(text)]
    whole = np.concatenate([speech.samples for speech in voice.synthesize(text, Delivery(due_s=NEVER_DUE))])
    assert len(chunks[0]) < voice.rate / 2
    assert np.concatenate(chunks) == pytest.approx(whole, abs=0.01)


def test_a_file_has_no_estimate_in_it(settings, tmp_path):
    voice_folder = kokoro.models(settings)[0].prepare()
    measured = dict(np.load(voice_folder / "statistics.npz"))
    np.savez(voice_folder / "statistics.npz", **measured | {"stored0": 100 * measured["stored0"]})
    streamed = next(engines.synthesizer(settings)().synthesize(TEXT)).samples
    write_speech(TEXT, tmp_path / "said.wav", settings, EngineCache())
    assert streamed.std() == pytest.approx(0.025, rel=0.05)
    assert read_audio(tmp_path / "said.wav", 24_000).std() == pytest.approx(0.25, rel=0.05)


@pytest.mark.parametrize("size", [0, 1000, 1024])
def test_a_file_that_is_no_voice_is_refused_before_the_model_is_fetched(settings, tmp_path, size):
    (tmp_path / "af_odd.bin").write_bytes(bytes(size))
    odd = engines.configured(settings, voice=str(tmp_path / "af_odd.bin"))
    with pytest.raises(TalkError, match=r"cannot use .*af_odd\.bin"):
        engines.synthesizer(odd)
    assert not kokoro.models(odd)[1].ready
