"""Getting, checking and repairing models. The hub is a server on loopback, or not there at all."""

import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from talk.assistant.chat.factory import CHAT_MODELS
from talk.models import hub
from talk.models.revisions import REVISIONS
from talk.stt import smart_turn
from talk.tts.piper import VOICE_REPO
from tests.support.commands import assert_fails, run

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


@pytest.fixture
def own_models(prepared, tmp_path, monkeypatch):
    for folder in prepared:
        shutil.copytree(folder, tmp_path / "models" / folder.name)
    monkeypatch.setenv("TALK_MODELS_DIR", str(tmp_path / "models"))
    yield tmp_path / "models"
    shutil.rmtree(tmp_path / "models")


@pytest.fixture
def refusing_hub(monkeypatch, tmp_path):
    asked = []

    class Refusal(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusal) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        yield asked
        server.shutdown()


def states(result):
    return {model["name"]: model["state"] for model in json.loads(result.stdout)["models"]}


def test_no_network_on_the_first_run(tmp_path):
    offline = {"HF_ENDPOINT": "http://127.0.0.1:1", "HF_HUB_CACHE": str(tmp_path / "hub"), "TALK_MODELS_DIR": "models"}
    assert_fails(run("speak", "-o", "a.wav", "Hello", **offline), "cannot download", "talk models pull")
    assert set(states(run("models", "list", "--json", **offline)).values()) == {"missing"}
    parts = json.loads(run("status", "--json", **offline).stdout)["parts"]
    lacking = {each["part"]: each["ok"] for each in parts if "talk models pull" in each["detail"]}
    assert lacking == {"recognition": False, "voice": False, "chat": True}


def test_a_refusal_is_told_once_and_remembered_until_pull(own_models, refusing_hub, no_audio, monkeypatch):
    monkeypatch.delenv("TALK_CHAT")
    first = run("loop", "--max-reply", 3, stdin="Hello")
    assert (first.returncode, first.stderr.count(f"using the much smaller {CHAT_MODELS[1]}")) == (0, 1)
    refusing_hub.clear()
    second = run("loop", "--max-reply", 3, stdin="Hello")
    assert (second.returncode, "hub" in second.stderr, refusing_hub) == (0, False, [])
    pulled = states(run("models", "pull", "--json", TALK_SMART_TURN="1"))
    assert [pulled[name] for name in (*CHAT_MODELS, smart_turn.REPO)] == ["refused", "ready", "refused"]
    assert any("Qwen3" in path for path in refusing_hub)


def test_a_damaged_model_is_named_and_repaired(own_models, tmp_path):
    for ending in ("", ".json"):
        shutil.copyfile(hub.download(VOICE_REPO, VOICE + ending), tmp_path / f"mine.onnx{ending}")
    speak = ("speak", "-o", "a.wav", "Hello")
    assert run(*speak, TALK_VOICE="mine.onnx").returncode == 0
    next(own_models.glob("mine*/vocoder.onnx")).write_bytes(b"cut short")
    assert_fails(run(*speak, TALK_VOICE="mine.onnx"), "does not load", "talk models pull")
    assert states(run("models", "list", "--json", "--voice", "mine.onnx"))[str(tmp_path / "mine.onnx")] == "damaged"
    assert states(run("models", "pull", "--json", "--voice", "mine.onnx"))[str(tmp_path / "mine.onnx")] == "ready"
    assert run(*speak, TALK_VOICE="mine.onnx").returncode == 0


def test_models_that_do_not_exist(refusing_hub, tmp_path, monkeypatch):
    monkeypatch.setenv("TALK_MODELS_DIR", str(tmp_path / "models"))
    for name in ("bad.onnx", "bad.onnx.json"):
        (tmp_path / name).write_text("{}")
    speak = ("speak", "-o", "a.wav", "Hello")
    assert_fails(run(*speak, "--voice", "eve"), "not a Piper voice")
    assert_fails(run(*speak, "--voice", "en_US-nobody-medium"), "en_US-nobody-medium", "does not offer")
    assert_fails(run(*speak, "--voice", "bad.onnx"), "cannot use", "bad.onnx")
    assert_fails(run(*speak, "--lang", "klingon"), "no default voice")
    assert_fails(run("models", "pull", "--stt-model", tmp_path), "model.safetensors")


def test_an_unknown_language(clip):
    assert_fails(run("listen", "--lang", "xx", "--file", clip("Okay.")), "`xx`", "es")


def test_the_optional_model_is_done_without_when_there_is_no_network(own_models, chat, tmp_path):
    offline = {"HF_ENDPOINT": "http://127.0.0.1:1", "HF_HUB_CACHE": str(tmp_path / "hub"), "TALK_SMART_TURN": "1"}
    chat.reply = "Paris."
    result = run("loop", "--sim", "--chat-url", chat.url, **offline)
    assert (result.returncode, result.stderr.count("the words alone will end each turn")) == (0, 1)


def test_a_built_in_model_is_asked_for_at_its_commit_and_any_other_at_main(refusing_hub, tmp_path, monkeypatch):
    monkeypatch.setenv("TALK_MODELS_DIR", str(tmp_path / "models"))
    for flags in ([], ["--stt", "server"], ["--stt", "server", "--voice", "en_US-newer-medium"]):
        run("models", "pull", *flags)
    asked = list(dict.fromkeys(re.search(r"/(.*)/resolve/(\w+)/", path).groups() for path in refusing_hub))
    pinned = [(repo, REVISIONS[repo]) for repo in ("openai/whisper-base", VOICE_REPO)]
    assert asked == [*pinned, (VOICE_REPO, "main")]
