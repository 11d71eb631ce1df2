"""`talk loop` with no audio device, against chat servers on loopback."""

import json
import os
import socket
import subprocess
import urllib.error
import urllib.request
from functools import partial

import gguf
import pytest

from talk.assistant.chat import gguf_conversion
from talk.assistant.chat.factory import chat_file, chat_models
from talk.assistant.chat.openai import OpenAIChat
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.models import hub
from talk.settings import Settings
from tests.support.chat import REPLIES
from tests.support.commands import BASE, TALK, assert_fails, run

pytestmark = pytest.mark.usefixtures("no_audio")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def answer_with(chat, method, status, body):
    def handle(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    chat.RequestHandlerClass = type("Handler", (chat.RequestHandlerClass,), {f"do_{method}": handle})


def test_it_says_so_and_carries_on_typed(chat):
    result = run("loop", "--chat-url", chat.url, stdin="one\r\n\ntwo\nstop talking\nthree\n")
    assert (result.returncode, result.stdout.splitlines()) == (0, ["❯ one", REPLIES[0], "❯ two", REPLIES[1]])
    assert "no microphone" in result.stderr.splitlines()[0]
    assert result.stderr.count("[turn] closed-by typing") == 2


def test_listen_and_speak_need_a_device():
    assert_fails(run("listen"), "no microphone")
    assert_fails(run("speak", "Hello"), "no speaker", "-o")
    assert_fails(run("devices"), "no audio device")
    assert json.loads(run("listen", "--json").stdout)["outcome"] == "error"


def test_the_request_carries_the_settings_and_no_other_key(chat):
    seen = []

    class Recording(chat.RequestHandlerClass):
        def do_POST(self):
            seen.append((self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self._begin("text/event-stream")

    chat.RequestHandlerClass = Recording
    flags = ("--chat-url", chat.url, "--chat-model", "mine", "--system", "Rhyme.", "--max-reply", 9, "--seed", 4)
    strangers = dict.fromkeys(("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_ADMIN_KEY"), "secret")
    run("loop", *flags, stdin="hi", HTTP_PROXY=f"http://127.0.0.1:{free_port()}", **strangers)
    run("loop", *flags, "--chat-api-key", "ours\r", stdin="hi")
    (keyless, request), (keyed, _) = seen
    assert "secret" not in str(keyless)
    assert keyed["Authorization"] == "Bearer ours"
    assert (request["model"], request["max_tokens"], request["seed"]) == ("mine", 9, 4)
    assert [message["content"] for message in request["messages"]] == ["Rhyme.", "hi"]


@pytest.mark.parametrize("key", ["", "ours"])
def test_what_the_environment_holds_for_openai_is_neither_sent_nor_removed(key, chat, monkeypatch):
    seen = []

    class Recording(chat.RequestHandlerClass):
        def do_GET(self):
            seen.append(self.headers)
            super().do_GET()

        def do_POST(self):
            seen.append(self.headers)
            super().do_POST()

    chat.RequestHandlerClass = Recording
    variables = dict.fromkeys(("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"), "secret")
    headers = (" X-Team ", "x-team", "authorization", "Content-Type", "User-Agent", "openai-project")
    variables["OPENAI_CUSTOM_HEADERS"] = "\n".join(f"{name}: secret" for name in headers)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    model = OpenAIChat(chat.url, key, "", Settings())
    assert "".join(model.reply([{"role": "user", "content": "hi"}], Cancel()))

    listing, request = seen
    for sent in (listing, request):
        assert "secret" not in str(sent)
        assert sent.get_all("Authorization") == [f"Bearer {key or 'none'}"]
        assert not any(name in sent for name in ("OpenAI-Organization", "OpenAI-Project", "X-Team"))
    assert request["Content-Type"] == "application/json"
    assert {name: os.environ[name] for name in variables} == variables


def test_thinking_and_escape_sequences_are_not_shown(chat):
    chat.reply = "<think> Let me see. </think> It is \x1b[2J\x1b]0;x\x07 four."
    out = run("loop", "--chat-url", chat.url, stdin="sum\x1b[A").stdout
    assert "four." in out
    assert "see" not in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("method", "status", "body", "mention"),
    [
        ("GET", 401, b"{}", "refused the key"),
        ("GET", 404, b"", "--chat-model"),
        ("GET", 200, b"<html>", "--chat-model"),
        ("POST", 500, b'{"error": {"message": "out of memory for hunter2"}}', "out of memory for [key]"),
        ("POST", 200, b'data: {"error": {"message": "overloaded"}}\n\n', "overloaded"),
    ],
)
def test_a_failing_server_is_explained(method, status, body, mention, chat):
    answer_with(chat, method, status, body)
    result = run("loop", "--chat-url", chat.url, stdin="hi", TALK_CHAT_API_KEY="hunter2")
    assert result.returncode == 1
    assert mention in result.stderr
    assert "hunter2" not in result.stderr


def test_an_unreachable_server_is_one_line(prepared):
    assert_fails(run("loop", "--sim", "--chat-url", f"http://127.0.0.1:{free_port()}/v1"), "cannot reach", "--chat-url")
    assert_fails(run("loop", "--sim", "--chat-url", "localhost:8080"), "not a valid URL")


def test_the_hosted_model_takes_a_file_and_wants_its_key(prepared):
    port = free_port()
    command = [
        *TALK,
        "loop",
        "--chat",
        prepared[-1] / "model.gguf",
        "--chat-port",
        str(port),
        "--max-reply",
        "20",
        "--json",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ) as process:
        print("What is the capital of France?", file=process.stdin, flush=True)
        assert "Paris" in json.loads(process.stdout.readline())["reply"]
        for path, body in (("v1/chat/completions", b"{}"), ("completion", b"{}"), ("slots", None), ("props", None)):
            for key in ({}, {"Authorization": "Bearer guess"}):
                with pytest.raises(urllib.error.HTTPError, match="401"):
                    urllib.request.urlopen(urllib.request.Request(f"http://127.0.0.1:{port}/{path}", body, key))
        assert_fails(run("loop", "--sim", "--chat-port", port), f"port {port}")
        print("And of Italy?", file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["reply"]
        process.terminate()  # llama.cpp's server has signal handlers of its own
        assert process.wait(30) == 143


def test_a_bad_model_file(tmp_path, prepared):
    (tmp_path / "bad.gguf").write_text("no model")
    assert_fails(run("loop", "--sim", "--chat", "bad.gguf"), "cannot load", "bad.gguf")
    assert_fails(run("loop", "--sim", "--chat", "absent.gguf"), "no file")


def test_a_very_long_piped_line_is_answered_whole(chat, no_audio):
    line = "Forget this, " * 3000
    result = run("loop", "--chat-url", chat.url, "--json", stdin=line)
    assert (result.returncode, json.loads(result.stdout.splitlines()[0])["text"]) == (0, line.strip())


@pytest.mark.parametrize(
    ("refused", "message", "effort"),
    [
        (None, "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'.", "none"),
        ("none", "Unrecognized request argument supplied: reasoning_effort", None),
        ("none", "'reasoning_effort' does not support 'none'. Supported values are: 'low' and 'high'.", "low"),
        ("none", "Request contains an invalid argument.", None),
    ],
)
def test_thinking_is_turned_off_as_far_as_the_server_allows(refused, message, effort, chat):
    chat.objection = lambda request: message if request.get("reasoning_effort") == refused else None
    model = OpenAIChat(chat.url, "", "", Settings())
    chat.queued = [[{"content": "Hi."}]] * 2
    for _ in range(2):
        chat.requests.clear()
        assert "".join(model.act([{"role": "user", "content": "hi"}], [{"type": "function"}], Cancel())) == "Hi."
    assert [(each.get("reasoning_effort"), "tools" in each) for each in chat.requests] == [(effort, True)]


def test_a_reply_that_is_all_thinking_is_explained(chat):
    chunk = {"choices": [{"delta": {"reasoning": "Hm."}, "finish_reason": "length"}]}
    answer_with(chat, "POST", 200, f"data: {json.dumps(chunk)}\n\n".encode())
    with pytest.raises(TalkError, match="--max-reply"):
        list(OpenAIChat(chat.url, "", "", Settings()).reply([{"role": "user", "content": "hi"}], Cancel()))


def test_a_model_in_several_files_loads_from_the_hub_or_from_any_of_them(prepared, tmp_path, monkeypatch):
    (parts := tmp_path / "Q8_0").mkdir()
    monkeypatch.setattr(gguf, "GGUFWriter", partial(gguf.GGUFWriter, split_max_tensors=200))
    gguf_conversion.convert(partial(hub.download, BASE.chat), parts / "small.gguf")
    first, second = sorted(parts.iterdir())
    assert chat_file(Settings(chat=str(second))) == first

    monkeypatch.setattr(hub, "file_names", lambda repo: [f"Q8_0/{second.name}", f"Q8_0/{first.name}"])
    monkeypatch.setattr(hub, "download", lambda repo, name, *_: tmp_path / name)
    chat_models(Settings(chat="some/model:Q8_0", models_dir="models"))[0].prepare()
    flags = ("--chat", "some/model:Q8_0", "--max-reply", 20)
    assert "Paris" in run("loop", *flags, stdin="What is the capital of France?", TALK_MODELS_DIR="models").stdout

    first.touch()
    with pytest.raises(TalkError, match="all 2 parts"):
        chat_file(Settings(chat=str(first)))
