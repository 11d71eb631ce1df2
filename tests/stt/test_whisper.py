import json
import re
import shutil
from functools import partial

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.numpy import save_file

from talk.audio import mel
from talk.audio.files import read_audio
from talk.audio.samples import RATE, silence
from talk.cancel import Cancel
from talk.models import hub
from talk.models.cache import EngineCache
from talk.models.onnx_runtime import open_graph
from talk.stt.factory import unbiased_loader
from talk.stt.files import transcribe_file
from talk.stt.recognizer import Transcript
from talk.stt.registry import chosen_recognizers
from talk.stt.whisper import models as whisper_models
from talk.stt.whisper.repetition import repeated_tail
from talk.stt.whisper.search import continuation
from talk.text.words import words
from talk.tts.sample import spoken
from talk.turn.end_of_turn import EVEN_SENTENCE_END
from tests.support import engines
from tests.support.commands import BASE

SENTENCE = "Please run the tests again and show me the end of the report."


def test_the_mel_filters_are_whispers_own():
    published = json.loads(hub.download("openai/whisper-base", "preprocessor_config.json").read_bytes())
    assert np.allclose(mel.mel_filters(80), published["mel_filters"], atol=1e-6)


def test_a_draft_saves_passes_and_changes_no_word(clip, monkeypatch):
    whisper = unbiased_loader(chosen_recognizers(BASE)[0], EngineCache(), is_for_files=False)()
    audio = read_audio(clip(SENTENCE), RATE)
    passes = []
    run_decoder = whisper._model.run_decoder

    def counted(*given):
        passes.append(1)
        return run_decoder(*given)

    monkeypatch.setattr(whisper._model, "run_decoder", counted)
    plain = whisper.transcribe(audio, Transcript(), Cancel())
    assert words(plain.text) == words(SENTENCE)
    wrong = Transcript(tokens=(*plain.tokens[:4], 1000, 2000, *plain.tokens[5:]))
    for draft in (plain, wrong):
        passes.clear()
        assert words(whisper.transcribe(audio, draft, Cancel()).text) == words(SENTENCE)
        assert len(passes) < len(plain.tokens) / 2


@pytest.mark.parametrize(
    "broken_off", ["Please run the tests again and", "I would like you to open the", "The trouble is that"]
)
def test_a_whole_sentence_is_likelier_to_have_ended_than_one_that_breaks_off(broken_off, whisper, clip):
    whole, part = (
        whisper.transcribe(read_audio(clip(text), RATE), Transcript(), Cancel()) for text in (SENTENCE, broken_off)
    )
    assert part.sentence_end < EVEN_SENTENCE_END < whole.sentence_end


def test_a_cancelled_recognition_breaks_off(whisper, clip):
    cancel = Cancel()
    cancel.request()
    with pytest.raises(Exception, match="terminate"):
        whisper.transcribe(read_audio(clip(SENTENCE), RATE), Transcript(), cancel)


@given(st.lists(st.integers(0, 3), max_size=30), st.lists(st.integers(0, 3), min_size=1, max_size=30))
def test_drafts_and_repeats_on_any_tokens(draft, tokens):
    guess = list(continuation(draft, tokens))
    assert not guess or draft[-len(guess) - 1 :] == [tokens[-1], *guess]
    surplus = repeated_tail(tokens, 4, 2)
    assert not surplus or any(tokens[-surplus:] == tokens[-surplus - p : -p] for p in range(1, surplus + 1))
    assert repeated_tail(tokens * 4, 4, 2)


def test_a_file_loses_none_of_several_like_sentences(prepared, tmp_path):
    voice, places = engines.synthesizer(BASE)(), ["London", "Paris", "Berlin", "Madrid"]
    said = [part for place in places for part in (spoken(voice, f"I am calling from {place}.", RATE), silence(RATE))]
    soundfile.write(tmp_path / "calls.wav", np.concatenate(said), RATE)
    assert words(transcribe_file(tmp_path / "calls.wav", BASE, EngineCache()).text).count("calling") == len(places)


@pytest.mark.parametrize(
    ("size", "repo"), [("turbo", "large-v3-turbo"), ("large", "large-v3"), ("large-v2", "large-v2")]
)
def test_a_size_means_what_it_does_to_openai(size, repo, tmp_path):
    (tmp_path / size).mkdir()
    assert whisper_models(engines.configured(BASE, stt_model=size))[0].name == f"openai/whisper-{repo}"


def test_a_sharded_and_distilled_model_loads(prepared, tmp_path):
    """It is the first layer of `base`, whose alignment heads are all in later ones."""
    (folder := tmp_path / "distilled").mkdir()
    published = partial(hub.download, "openai/whisper-base")
    for name in ("generation_config.json", "tokenizer.json"):
        shutil.copy(published(name), folder)
    config = json.loads(published("config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | {"encoder_layers": 1, "decoder_layers": 1}))
    weights = safe_open(published("model.safetensors"), "numpy")
    names = [name for name in weights.keys() if not re.search(r"layers\.[1-9]", name)]  # noqa: SIM118 (not a dict)
    shards = {"model-1.safetensors": names[::2], "model-2.safetensors": names[1::2]}
    for shard, held in shards.items():
        save_file({name: weights.get_tensor(name) for name in held}, folder / shard)
    index = {"weight_map": {name: shard for shard, held in shards.items() for name in held}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))

    (model,) = whisper_models(engines.configured(BASE, stt_model=str(folder), models_dir="models"))
    assert open_graph(model.prepare() / "decoder.onnx", 1).get_outputs()
