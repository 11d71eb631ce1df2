"""Speech keeps its language and its script. The voices that tests can have speak only English."""

import json
from itertools import groupby

import numpy as np
import pytest
import soundfile

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.files import read_audio
from talk.audio.samples import FRAME, FRAME_S, RATE
from talk.cancel import Cancel
from talk.models.cache import EngineCache
from talk.settings.load import load_settings
from talk.stt.files import transcribe_file
from talk.stt.incremental import IncrementalTranscript
from talk.stt.parts import transcribe_parts
from talk.stt.recognizer import Recognizer, TimeSpan, Transcript
from talk.stt.whisper.model import WhisperModel
from talk.text.scripts import has_foreign_script
from talk.text.words import words
from tests.support import engines
from tests.support.commands import run

SENTENCE = "Please run the tests again and show me the end of the report."
LANGUAGES = ["", "es", "en", "fr"]  # by the level of a made-up voice


def test_speech_is_not_translated_into_the_expected_language(clip):
    soundfile.write("short.wav", read_audio(clip(SENTENCE), RATE)[: round(1.2 * RATE)], RATE)
    for path, opening in ((clip(SENTENCE), SENTENCE), ("short.wav", "Please run"), (clip("Not yet."), "Not yet")):
        (segment,) = json.loads(run("listen", "--json", "--lang", "es,auto", "--file", path).stdout)["segments"]
        assert segment["language"] == "en"
        assert words(segment["text"])[: len(words(opening))] == words(opening)


@pytest.mark.parametrize(("lang", "written"), [("zh-CN", "该项目完工"), ("zh_TW", "該項目完工"), ("zh", "該项目完工")])
def test_the_region_picks_the_chinese_script(lang, written, clip, monkeypatch):
    monkeypatch.setattr(WhisperModel, "text_of", lambda model, tokens: "該项目完工")
    settings = load_settings({"lang": lang})
    assert transcribe_file(clip("Not yet."), settings, EngineCache()).text == written


def test_a_text_that_strays_into_another_script_is_decoded_again(whisper, clip, monkeypatch):
    allowed_scores = WhisperModel.allowed_scores

    def tempted(model, logits, **named):
        stray, usual = model.tokenize("x好")[-1], model.tokenize("again")[0]
        logits[..., stray] = logits[..., usual] + 1
        return allowed_scores(model, logits, **named)

    monkeypatch.setattr(WhisperModel, "allowed_scores", tempted)
    heard = whisper.transcribe(read_audio(clip(SENTENCE), RATE), Transcript(), Cancel())
    assert words(heard.text) == words(SENTENCE) and not has_foreign_script(heard.text, "en")


def test_whisper_hears_where_speech_is_not_in_the_transcripts_language(clip):
    whisper = engines.recognizer(load_settings({"lang": "de,en"}))()
    audio = np.pad(read_audio(clip(SENTENCE), RATE), RATE // 4)
    for language, spans in (("en", ()), ("de", (TimeSpan(0, len(audio) / RATE),))):
        draft = Transcript(language=language, is_language_fixed=True, seeks_foreign_spans=True)
        heard = whisper.transcribe(audio, draft, Cancel())
        assert (heard.language, heard.foreign_spans) == (language, spans)


class FirstLanguageOnly(Recognizer):
    """Like Whisper, it writes only the language that the audio begins in. It may point out where others are."""

    def __init__(self, finds_spans):
        self.finds_spans = finds_spans
        self.calls = 0

    def transcribe(self, audio, draft, cancel):
        self.calls += 1
        levels = [(index * FRAME_S, round(level)) for index, level in enumerate(audio[::FRAME]) if level]
        runs = [(level, [at for at, _ in run]) for level, run in groupby(levels, key=lambda each: each[1])]
        own = runs[0][0]
        times = [at for level, run in runs if level == own for at in run[::10]]
        spans = [TimeSpan(run[0] + 0.3, run[-1] - 0.3) for level, run in runs if level != own and self.finds_spans]
        text = " ".join([LANGUAGES[own]] * len(times))
        return Transcript(text, language=LANGUAGES[own], token_times=tuple(times), foreign_spans=tuple(spans))


def frames_of(pattern):
    """Each digit is a third of a second of a language, or for 0 of silence."""
    levels = [int(digit) for digit in pattern for _ in range(10)]
    return [AudioFrame(n * FRAME_S, np.full(FRAME, level, "f"), level > 0, 1.0) for n, level in enumerate(levels)]


@pytest.mark.parametrize("finds_spans", [True, False])
def test_each_part_of_a_mixed_turn_is_in_its_own_language(finds_spans):
    frames = frames_of("0111111110222222201111111033333330")
    parts = transcribe_parts(frames, FirstLanguageOnly(finds_spans), Transcript(), Cancel())
    assert [part.transcript.language for part in parts] == ["es", "en", "es", "fr"]
    assert [frame.at for part in parts for frame in part.frames] == [frame.at for frame in frames]
    heard = IncrementalTranscript(frames).transcribe(FirstLanguageOnly(finds_spans), Cancel())
    assert heard.text.split() == ["es"] * 8 + ["en"] * 7 + ["es"] * 7 + ["fr"] * 7


def test_speech_in_one_language_is_transcribed_once():
    recognizer = FirstLanguageOnly(finds_spans=True)
    assert len(transcribe_parts(frames_of("02222002222220220"), recognizer, Transcript(), Cancel())) == 1
    assert recognizer.calls == 1
