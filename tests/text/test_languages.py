"""Other languages, speech tags, and the parsers behind the engines."""

from copy import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.audio.files import read_audio
from talk.errors import ModelRefused
from talk.models.cache import EngineCache
from talk.settings.load import load_settings
from talk.stt.recognizer import Transcript
from talk.stt.whisper.language import LanguageTracker
from talk.text.language_detection import language_of
from talk.text.sentences import split
from talk.text.speech_tags import SOUNDS, STYLES, SpeechTagParser
from talk.text.stop_phrases import split_stop
from talk.tts.files import write_speech
from talk.tts.plan import SynthesisPlan
from talk.tts.xai_tags import with_tags
from talk.turn.barge_in import is_backchannel, only_silences, opens_with_command
from tests.support.commands import BASE
from tests.support.engines import configured
from tests.support.stand_ins import kokoro

every = pytest.mark.parametrize


def passages(text, language="en", languages=()):
    chunks = split(text)
    script = SynthesisPlan(chunks, language, languages)
    return [script[n] for n in range(len(chunks)) if script[n].text]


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
def test_speech_tags_are_taken_out_and_other_brackets_stay(text, said):
    assert " ".join(each.text for each in passages(text)) == said


def test_a_style_runs_on_from_chunk_to_chunk():
    text = "<slow>First, this. <loud>Then</loud> that.</slow> [softly] Well, goodbye. Bye."
    assert [with_tags(each.text, each.how.tags) for each in passages(text)] == [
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
        assert SpeechTagParser().read(with_tags(each.text, each.how.tags))[0] == each.text


@given(st.text("[]</> ,.ausepftol好`\n", max_size=60))
def test_speech_tags_on_any_text_point_at_its_words(text):
    said, tags = SpeechTagParser().read(text)
    assert all(0 <= each.at <= (each.until or each.at) <= len(said.split()) for each in tags)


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


@given(st.text(max_size=80), st.sampled_from([("en",), ("en", "es"), ("ja",)]))
def test_no_language_is_found_that_the_user_ruled_out(text, among):
    assert language_of(text, among) in ("", *among)


def test_a_short_sentence_stays_in_the_language_around_it():
    found = passages("Vale. Las pruebas han pasado. No. That is all for today. OK.")
    assert [each.how.language for each in found] == ["es", "es", "es", "en", "en"]


def test_a_reply_gets_the_voice_for_each_language(tmp_path, monkeypatch, capsys):
    settings = configured(BASE, tts="kokoro", **kokoro(tmp_path, monkeypatch))

    def levels(text, **more):
        write_speech(text, tmp_path / "said.wav", configured(settings, **more), EngineCache())
        audio = read_audio(tmp_path / "said.wav", 24_000)
        return {round(float(tenth.std()), 2) for tenth in np.array_split(audio, 10)} & {0.25, 0.5}

    both = "The tests pass. ¿Quieres que lo suba?"
    assert (levels(both), levels(both, languages="en"), levels(both, lang="es", languages="es")) == (
        {0.25, 0.5},
        {0.25},
        {0.5},
    )

    def refuse(*_):
        raise ModelRefused("no such file", "None.")

    monkeypatch.setattr("talk.models.hub.download", refuse)
    assert levels("Je ne sais pas si les tests sont bons.") == {0.25}
    assert "the usual voice reads that language" in capsys.readouterr().err


def test_whisper_changes_language_only_on_good_evidence():
    config = {"lang_to_id": {"<|en|>": 0, "<|es|>": 1, "<|cy|>": 2}}
    free, fixed, pair = (LanguageTracker(config, "en", listed, True) for listed in ((), ("en",), ("en", "es")))
    spanish, accented, doubtful, welsh = np.array([[0, 6, 0], [0, 2, 0], [0, 0.5, 0], [0, -3, 6]], "f")
    assert not fixed.has_choice
    assert not free.is_worth_decoding(free.rival("en", doubtful))
    assert not pair.is_worth_decoding(pair.rival("en", welsh))

    def changes(tracker, logits, text, confidence):
        rival = tracker.rival("en", logits)
        other = Transcript(text, confidence, language="es")
        return tracker.is_worth_decoding(rival) and tracker.prefers(rival, other, Transcript("Run it", 0.6))

    assert changes(free, spanish, "Corre las pruebas", 0.5)
    assert changes(free, spanish, "Vale, gracias", 0.6)
    assert not changes(free, spanish, "Corre las pruebas", 0.1)
    assert not changes(free, spanish, "Run all of the tests", 0.9)
    assert not changes(free, spanish, "No", 0.5)
    assert not changes(free, accented, "Corre las pruebas", 0.6)
    assert changes(pair, accented, "Corre las pruebas", 0.6)
    short = Transcript("Vale, gracias", 0.99, language="es")
    free.remember(short)
    assert free.expected() == "en"
    free.remember(replace(short, text="Corre las pruebas"))
    assert free.expected() == "es"


@every(
    ("lang", "chosen"),
    [
        (None, ("en", ())),
        ("auto", ("en", ("auto",))),
        ("spanish", ("spanish", ("spanish",))),
        ("es,en", ("es", ("es", "en"))),
    ],
)
def test_lang_names_one_language_or_several(lang, chosen):
    settings = load_settings({"lang": lang})
    assert (settings.lang, settings.languages) == chosen


def test_accented_and_cjk_words_take_turns_too():
    assert all(map(is_backchannel, ["Sí, ajá.", "嗯嗯，好的。", "はい、なるほど。", "네", "Угу"]))
    assert not any(map(is_backchannel, ["好像不对", "はい、でも違います", "Sí, pero espera"]))
    assert all(map(opens_with_command, ["Arrête !", "等一下，不是这个", "ちょっと待って", "잠깐만요"]))
    assert only_silences("¡Cállate!")
    assert split_stop("Súbelo. Adiós, por favor.", ["adios"]) == ("Súbelo.", True)
    assert split_stop("提交代码。请停止对话吧。", ["停止对话"]) == ("提交代码。", True)
    assert split_stop("会話を終了してください", ["会話を終了して"]) == ("", True)
    assert not split_stop("让程序停止对话记录", ["停止对话"])[1]
    assert split("¿Qué pasó? Él llegó. 你好。今天好吗？") == ["¿Qué pasó?", "Él llegó.", "你好。", "今天好吗？"]
    assert split("ठीक है। كيف حالك؟ Bien.") == ["ठीक है।", "كيف حالك؟", "Bien."]
