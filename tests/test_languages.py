"""Other languages, speech directions, and the parsers behind the engines."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from conftest import BASE
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import kokoro

from talk.audio.files import read_audio
from talk.engines import catalog, models
from talk.engines.net.faults import Fault, Garbled
from talk.engines.net.keys import without_key
from talk.engines.net.pcm import Decoder
from talk.engines.protocols import Recognized
from talk.engines.remote.xai_tagger import with_tags
from talk.engines.whisper_language import Tongue
from talk.errors import Refused, TalkError
from talk.session.script import Script
from talk.session.speech_file import write_speech
from talk.settings import load_settings
from talk.text.directions import SOUNDS, STYLES, Director
from talk.text.sentences import split
from talk.text.stop_phrases import split_stop
from talk.text.which_language import language_of
from talk.turn.overlap import is_backchannel, only_silences, opens_with_command

every = pytest.mark.parametrize


def passages(text, language="en", languages=""):
    pieces = split(text)
    script = Script(pieces, language, languages)
    return [script[n] for n in range(len(pieces)) if script[n].text]


@every(
    ("text", "said"),
    [
        ("[warmly]Hola.", "Hola."),
        ("[warmly, with quiet confidence] Welcome home.", "Welcome home."),
        ("[like a pirate] Ahoy.", "Ahoy."),
        ("Done.[long-pause]<soft>All green.</soft> Next [sighs], we ship.", "Done. All green. Next, we ship."),
        ("[sigh][laugh] Well <short pause> no.", "Well no."),
        ("好的[laugh]没问题。", "好的没问题。"),
        ("See [the docs](https://example.com) and `[pause]`.", "See the docs and [pause]."),
        ("[error] Run pip install .[dev] again.", "[error] Run pip install .[dev] again."),
        ("[WARN] Take items[slow] from [main].", "[WARN] Take items[slow] from [main]."),
    ],
)
def test_directions_are_taken_out_and_other_brackets_stay(text, said):
    assert " ".join(each.text for each in passages(text)) == said


def test_a_style_runs_on_from_piece_to_piece():
    text = "<slow>First, this. <loud>Then</loud> that.</slow> [softly] Well, goodbye. Bye."
    assert [with_tags(each.text, each.how.directions) for each in passages(text)] == [
        "<slow>First,</slow>",
        "<slow>this.</slow>",
        "<slow><loud>Then</loud></slow> <slow>that.</slow>",
        "<soft>Well, goodbye.</soft>",
        "Bye.",
    ]


TAGS = [f"{left}{name}{right}" for name in (*SOUNDS, *STYLES) for left, right in ("[]", "<>", ("</", ">"))]


@given(st.lists(st.sampled_from(TAGS) | st.sampled_from(["go", "on,", "now.", "Él"]), max_size=20))
def test_any_run_of_tags_leaves_the_words_and_survives_translation(tokens):
    found = passages(" ".join(tokens))
    assert " ".join(each.text for each in found).split() == [token for token in tokens if token not in TAGS]
    for each in found:
        assert Director().read(with_tags(each.text, each.how.directions))[0] == each.text


@given(st.text("[]</> ,.ausepftol好`\n", max_size=60))
def test_directions_on_any_text_point_at_its_words(text):
    said, directions = Director().read(text)
    assert all(0 <= each.at <= (each.until or each.at) <= len(said.split()) for each in directions)


@every(
    ("text", "language"),
    [
        ("The tests pass.", "en"),
        ("¿Quieres que lo suba?", "es"),
        ("Las pruebas han pasado.", "es"),
        ("Je ne sais pas si les tests sont bons.", "fr"),
        ("Ich habe die Datei geändert.", "de"),
        ("Os testes não passaram.", "pt"),
        ("我已经修改了 config 文件。", "zh"),
        ("テストが通りました。", "ja"),
        ("Тесты прошли.", "ru"),
        ("No.", ""),
        ("Las Vegas, Los Angeles, El Paso.", ""),
        ("Run `ls -la` on de_dup.py, then café.", "en"),
        ("The word 你好 means hello in that language.", "en"),
    ],
)
def test_a_sentences_language(text, language):
    assert language_of(text) == language


@given(st.text(max_size=80), st.sampled_from(["en", "en|es", "ja"]))
def test_no_language_is_found_that_the_user_ruled_out(text, among):
    assert language_of(text, among) in ("", *among.split("|"))


def test_a_short_sentence_stays_in_the_language_around_it():
    found = passages("Vale. Las pruebas han pasado. No. That is all for today. OK.")
    assert [each.how.language for each in found] == ["es", "es", "es", "en", "en"]


def test_a_reply_gets_the_voice_for_each_language(tmp_path, monkeypatch, capsys):
    settings = replace(BASE, tts="kokoro", **kokoro(tmp_path, monkeypatch))

    def levels(text, **more):
        write_speech(text, tmp_path / "said.wav", replace(settings, **more))
        return set(np.unique(np.round(read_audio(tmp_path / "said.wav", 24_000), 3))) & {0.25, 0.5}

    both = "The tests pass. ¿Quieres que lo suba?"
    assert (levels(both), levels(both, languages="en"), levels(both, lang="es", languages="es")) == (
        {0.25, 0.5},
        {0.25},
        {0.5},
    )

    def refuse(*_):
        raise Refused("no such file", "None.")

    monkeypatch.setattr(models, "_download", refuse)
    assert levels("Je ne sais pas si les tests sont bons.") == {0.25}
    assert "the usual voice reads that language" in capsys.readouterr().err


def test_whisper_changes_language_only_on_good_evidence():
    config = {"lang_to_id": {"<|en|>": 0, "<|es|>": 1, "<|cy|>": 2}}
    free, fixed, pair = (Tongue(config, "en", listed, True) for listed in ("", "en", "en|es"))
    spanish, doubtful, welsh = np.array([[0, 6, 0], [0, 1, 0], [0, 0, 6]], "f")
    assert [free.rival("en", spanish, 3), free.rival("en", spanish, 1), free.rival("en", doubtful, 3)] == ["es", "", ""]
    assert fixed.rival("en", spanish, 3) == pair.rival("en", welsh, 3) == ""
    english = Recognized("Run the tests", 0.7, language="en")
    assert free.prefers(Recognized("Corre las pruebas", 0.8, language="es"), english)
    assert not free.prefers(Recognized("Corre las pruebas", 0.6, language="es"), english)
    short = Recognized("Vale, gracias", 0.99, language="es")
    assert (free.prefers(short, english), pair.prefers(short, english)) == (False, True)
    assert not pair.prefers(replace(short, text="No"), english)
    free.remember(short)
    assert free.expected() == "en"
    free.remember(replace(short, text="Corre las pruebas"))
    assert free.expected() == "es"


@every(
    ("lang", "chosen"),
    [(None, ("en", "")), ("auto", ("en", "auto")), ("spanish", ("spanish", "spanish")), ("es,en", ("es", "es|en"))],
)
def test_lang_names_one_language_or_several(lang, chosen):
    settings = load_settings({"lang": lang})
    assert (settings.lang, settings.languages) == chosen


def test_accented_and_cjk_words_take_turns_too():
    assert all(map(is_backchannel, ["Sí, ajá.", "嗯嗯，好的。", "はい、なるほど。", "네", "Угу"]))
    assert not any(map(is_backchannel, ["好像不对", "はい、でも違います", "Sí, pero espera"]))
    assert all(map(opens_with_command, ["Arrête !", "等一下，不是这个", "ちょっと待って", "잠깐만요"]))
    assert only_silences("¡Cállate!")
    assert split_stop("Súbelo. Adiós, por favor.", "adios") == ("Súbelo.", True)
    assert split_stop("提交代码。请停止对话吧。", "停止对话") == ("提交代码。", True)
    assert split_stop("会話を終了してください", "会話を終了して") == ("", True)
    assert not split_stop("让程序停止对话记录", "停止对话")[1]
    assert split("¿Qué pasó? Él llegó. 你好。今天好吗？") == ["¿Qué pasó?", "Él llegó.", "你好。", "今天好吗？"]
    assert split("ठीक है। كيف حالك؟ Bien.") == ["ठीक है।", "كيف حالك؟", "Bien."]


@given(
    st.sampled_from(["RAW", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "FLAC"]),
    st.integers(1, 2),
    st.integers(1, 90),
    st.sampled_from(["once", "repeated", "no length", "trailer"]),
)
def test_audio_decodes_however_it_is_cut(kind, channels, size, header):
    samples, file = np.linspace(-0.9, 0.9, 50, dtype="f"), io.BytesIO()
    container, is_wav = kind if kind in ("RAW", "FLAC") else "WAV", kind not in ("RAW", "FLAC")
    frames = np.stack([samples] * (channels if is_wav else 1), axis=1)
    soundfile.write(file, frames, 24_000, kind if is_wav else "PCM_16", format=container)
    data = file.getvalue()
    if is_wav and header == "no length":
        at = data.index(b"data") + 4
        data = data[:at] + bytes(4) + data[at + 4 :]
    elif is_wav and header == "repeated":
        data, samples = data * 2, np.tile(samples, 2)
    elif is_wav and header == "trailer":
        data += b"LIST\x04\0\0\0INFO"
    decoder = Decoder(24_000)
    decoded = [*(decoder.feed(data[at : at + size]) for at in range(0, len(data), size)), decoder.finish()]
    assert np.allclose(np.concatenate(decoded), samples, atol=1e-4)


@given(st.sampled_from([b"", b"RIFF\0\0\0\0WAVE", b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0", b"OggS"]), st.binary(max_size=80))
def test_any_bytes_are_audio_or_are_called_garbled(start, rest):
    decoder = Decoder(24_000)
    try:
        assert np.all(np.abs(np.concatenate([decoder.feed(start + rest), decoder.finish()])) <= 1.5)
    except Garbled:
        assert start


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["error", "detail", "x"]), inner),
    max_leaves=6,
)


@given(JSON, st.sampled_from([400, 422, 503]))
def test_an_error_of_any_shape_is_read_without_the_request_in_it(body, status):
    fault = Fault(status, json.dumps({"detail": [body, {"input": {"message": "my private voice"}}]}))
    assert "private" not in fault.said
    assert (fault.kind == "busy") == (status == 503)


@given(st.text("ab-1*.", min_size=12, max_size=30), st.text("ab '", max_size=10))
def test_neither_a_key_nor_its_ends_are_shown(key, around):
    shown = without_key(f"{around}{key}{around} {key[:8]}…{key[-4:]}", key)
    assert key[:8] not in shown
    assert key[-4:] not in shown


@every("voice", ["http://127.0.0.1:1/x.wav", "/etc/passwd", "../x", "hf://a/b"])
def test_a_voice_is_never_something_for_a_server_to_fetch(voice):
    with pytest.raises(TalkError, match="not the name of a voice"):
        catalog.synthesizers(replace(BASE, tts="pocket", pocket_url="http://127.0.0.1:1", voice=voice))
