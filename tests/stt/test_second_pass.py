"""The second pass under default settings: with Parakeet if the hub offers it, and otherwise with Whisper small."""

import json
import threading
from copy import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.files import read_audio
from talk.audio.samples import FRAME, RATE
from talk.cancel import NEVER, Cancel
from talk.cli.needed_models import speech_models
from talk.models.cache import EngineCache
from talk.session import second_model
from talk.stt.parts import Part
from talk.stt.recognizer import Recognizer, Transcript
from talk.stt.second_pass import candidates as choice
from talk.stt.second_pass import reviser
from talk.stt.second_pass.download import is_under_way
from talk.stt.second_pass.reviser import SecondPass
from talk.text.words import words
from tests.support.commands import BASE, eventually, run

DEFAULT = replace(BASE, second_pass=True)
SENTENCE = "Please move the meeting to Thursday afternoon."
TAKEN = "second pass, taken"


@pytest.fixture(scope="session")
def best(prepared):
    second_model.get_second_model(DEFAULT)
    return choice.in_use(choice.candidates(DEFAULT))


@pytest.fixture(autouse=True)
def by_default(own_environment, monkeypatch):
    monkeypatch.delenv("TALK_SECOND_PASS")


class RefusingHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture
def install(prepared, monkeypatch, tmp_path):
    """A machine of its own, behind a hub that refuses everything. `install.has(model)` puts a prepared one there."""
    with ThreadingHTTPServer(("127.0.0.1", 0), RefusingHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        hub.asked, hub.models = [], tmp_path / "models"
        hub.models.mkdir()
        hub.has = lambda model: (hub.models / model.folder.name).symlink_to(model.folder)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("TALK_MODELS_DIR", str(hub.models))
        yield hub
        hub.shutdown()


def status(**variables):
    unloaded = {"TALK_SILENT": "1", "TALK_CHAT": "none.gguf"}  # the voice and the chat model are slow to check
    parts = json.loads(run("status", "--json", **unloaded, **variables).stdout)["parts"]
    (row,) = [part for part in parts if part["part"] == "second pass"]
    assert row["ok"]
    return row["detail"]


def test_a_file_gets_the_better_model_unless_the_settings_say_otherwise(best, clip):
    def transcribe(*flags, **variables):  # with no service, as that passes on no trace of a file
        result = run("listen", "--file", clip(SENTENCE), *flags, TALK_DEBUG="1", TALK_SERVICE="0", **variables)
        assert words(result.stdout) == words(SENTENCE)
        return TAKEN in result.stderr

    assert transcribe()
    assert not transcribe("--stt-model", "base")
    assert not transcribe(TALK_SECOND_PASS="0")
    assert status().startswith(best.model.name)


def test_listen_prints_the_second_passs_text(best, room):
    sentence = room.voice(SENTENCE)
    assert room.run("service", "start").returncode == 0
    process = room.start("listen", TALK_DEBUG="1", VAD_MIN_SILENCE_MS="1500")
    room.wait(room.sound(0) + 0.5 - room.now)
    room.say(sentence)
    out, trace = process.communicate(timeout=60)
    assert words(out) == words(SENTENCE)
    assert f"{TAKEN}: {out.strip()!r}" in trace


def test_a_new_install_says_the_size_and_fetches_in_the_background(install, clip, tmp_path):
    downloaded = Path(HF_HUB_CACHE, "models--openai--whisper-base")
    if not downloaded.exists():
        pytest.skip("Whisper base has been cleared from the hub's cache")
    (tmp_path / downloaded.name).symlink_to(downloaded)
    _base, voice = speech_models(BASE)
    install.has(voice)
    first = run("listen", "--file", clip(SENTENCE))
    assert words(first.stdout) == words(SENTENCE)
    assert "nvidia/parakeet-tdt-0.6b-v3 (2.5 GB), in the background" in first.stderr

    eventually(lambda: len(list(install.models.glob("*.refused"))) == 2 and not is_under_way())
    assert ["parakeet" in path for path in install.asked] == [True, False]
    assert "the hub refused openai/whisper-small" in status()
    assert run("listen", "--file", clip(SENTENCE)).stderr == ""


def test_an_upgraded_install_is_told_once_and_downloads_nothing(install, clip):
    for model in speech_models(BASE):
        install.has(model)
    first, second = (run("listen", "--file", clip(SENTENCE)) for _ in range(2))
    assert "`talk models pull` downloads it (2.5 GB)" in first.stderr
    assert (second.stderr, second.stdout, install.asked) == ("", first.stdout, [])
    assert "`talk models pull` downloads (2.5 GB)" in status()
    assert "whisper-small" in status(TALK_LANG="zh")


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [("MOST_SECONDS_PER_SECOND", 0, "too slow"), ("MOST_BYTES", -1e12, "memory"), ("LEAST_SHARE_OF_WORDS", 2, "heard")],
)
def test_a_model_that_fails_its_check_is_not_used_and_status_says_why(best, install, monkeypatch, limit, value, reason):
    for model in [*speech_models(BASE), best.model]:
        install.has(model)
    if best.model.name == "openai/whisper-small":
        (install.models / "nvidia--parakeet-tdt-0.6b-v3.recognition.v2.refused").touch()
    monkeypatch.setattr(second_model, limit, value)
    monkeypatch.setattr(choice.Candidate, "load", lambda _: Scripted(second_model.SENTENCE))
    settings = replace(DEFAULT, models_dir=str(install.models))
    second_model.get_second_model(settings, may_download=False)
    assert choice.in_use(choice.candidates(settings)) is None
    assert reason in status()


def test_a_small_machine_has_no_second_pass(monkeypatch):
    monkeypatch.setattr("talk.memory_limit.installed", lambda: 2 * 2**30)
    assert "less than 4 GB" in choice.why_not(DEFAULT)


class Scripted(Recognizer):
    def __init__(self, text):
        self._text = text

    def transcribe(self, audio, draft, cancel):
        if isinstance(self._text, Exception):
            raise self._text
        return Transcript(self._text)


@pytest.mark.parametrize(
    ("second", "is_taken"),
    [
        ("Open the new window.", True),
        ("open the new window,", True),
        ("Опен зе нью виндоу.", False),
        ("Abre la ventana que es de los dos.", False),
        ("", False),
        (RuntimeError("no memory"), False),
    ],
)
def test_the_first_text_stands_if_the_second_is_in_another_language_empty_or_fails(best, monkeypatch, second, is_taken):
    monkeypatch.setattr(choice.Candidate, "load", lambda _: Scripted(second))
    first = Part(
        [AudioFrame(0, np.zeros(FRAME, np.float32), True, 1)], Transcript("Open the knee window.", language="en")
    )
    second_pass = SecondPass(DEFAULT, EngineCache())
    second_pass.load()
    (revised,) = second_pass.revise([first], NEVER)
    assert revised.transcript.text == ("Open the new window." if is_taken else first.transcript.text)


def test_the_model_can_be_cancelled_and_takes_audio_of_any_length(best, clip):
    recognizer = best.load()
    english = Transcript(language="en", is_language_fixed=True)
    for length in (0, 1, FRAME):
        assert len(words(recognizer.transcribe(np.zeros(length, np.float32), english, NEVER).text)) <= 2
    cancel = Cancel()
    cancel.request()
    with pytest.raises(Exception, match="terminate"):
        recognizer.transcribe(read_audio(Path(clip(SENTENCE)), RATE), english, cancel)


@pytest.mark.parametrize(("languages", "text"), [((), "Das ist nicht gut."), (("en",), "That is Nick good.")])
def test_a_sure_second_pass_overrules_a_guess_at_the_language_unless_the_user_has_set_it(
    best, monkeypatch, languages, text
):
    monkeypatch.setattr(choice.Candidate, "load", lambda _: Scripted("Das ist nicht gut."))
    guess = Transcript("That is Nick good.", confidence=0.3, language="en")
    second_pass = SecondPass(replace(DEFAULT, languages=languages), EngineCache())
    second_pass.load()
    (revised,) = second_pass.revise([Part([AudioFrame(0, np.zeros(FRAME, np.float32), True, 1)], guess)], NEVER)
    assert revised.transcript.text == text


def test_the_disk_is_read_again_only_for_a_new_language_or_after_a_while(monkeypatch):
    looks = []
    monkeypatch.setattr(reviser, "candidates", lambda *_: [])
    monkeypatch.setattr(reviser.download, "fetch_if_due", lambda *_: looks.append(1))
    monkeypatch.setattr(reviser, "CHOICE_LASTS_S", 1e6)
    second_pass = SecondPass(DEFAULT, EngineCache())
    second_pass.load()
    second_pass.load()
    assert len(looks) == 1
    second_pass.expect([Part([], Transcript("Das ist gut.", language="de"))])
    second_pass.load()
    monkeypatch.setattr(reviser, "CHOICE_LASTS_S", 0)
    second_pass.load()
    assert len(looks) == 3
