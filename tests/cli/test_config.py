"""`talk config`, and what the agents' allow rules let them do with it."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.cli.settings_document import SettingsDocument
from talk.hosts.install.allow_rules import ALLOWED_COMMANDS
from talk.settings import SPECS
from talk.settings.harmless import HARMLESS_SETTINGS
from tests.support.commands import assert_fails, run

MINE = """\
# mine
Speed: 1.2  # brisk
words:
  - kubectl  # the tool
  - 'C#'

# keys
xai_api_key: xai-secret
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "settings.yaml").write_text(MINE)
    return tmp_path / "settings.yaml"


def config(*arguments, **more):
    done = run("config", *arguments, **more)
    assert done.returncode == 0, done
    return done.stdout


def test_changes_keep_comments_and_order(file):
    assert config("set", "speed", "1.5") == "speed: 1.5\n"
    config("set", "lang", "no")
    assert file.read_text() == MINE.replace("1.2", "1.5") + "lang: no\n"
    config("unset", "lang")
    config("set", "words", "--add", "pytest, k8s=kates")
    assert config("get", "words") == "kubectl|C#|pytest|k8s=kates\n"
    config("unset", "words")
    assert file.read_text() == "# mine\nSpeed: 1.5  # brisk\n# the tool\n\n# keys\nxai_api_key: xai-secret\n"


def test_a_word_is_removed_with_its_sound_and_a_replaced_list_is_shown(file):
    config("set", "words", "--add", "k8s=kates")
    assert config("set", "words", "--remove", "k8s, C#") == "words: kubectl\n"
    assert_fails(run("config", "set", "words", "--remove", "k8s"), "does not have `k8s`")
    assert "which had: kubectl" in run("config", "set", "words", "pytest").stderr
    assert config("set", "words", "--remove", "pytest") == "words: (unset)\n"


def test_a_new_file_is_private_and_keys_are_never_shown(tmp_path, monkeypatch):
    file = tmp_path / "new/settings.yaml"
    monkeypatch.setenv("TALK_CONFIG", str(file))
    shown = config("set", "xai_api_key", stdin="xai-secret\n")
    assert (file.read_text(), file.stat().st_mode & 0o077) == ("xai_api_key: xai-secret\n", 0)
    shown += config("list") + config("list", "--all", "--json") + config("get", "xai_api_key")
    assert ("(set)" in shown, "secret" in shown) == (True, False)
    assert config("path") == f"{file}\n"


def test_it_says_where_a_value_comes_from(file):
    done = run("config", "set", "pace", "quick", "--json", TALK_PACE="patient")
    assert (json.loads(done.stdout)["source"], "TALK_PACE overrides" in done.stderr) == ("TALK_PACE", True)
    assert {"key": "speed", "value": 1.2, "source": "file"} in json.loads(config("list", "--json"))["settings"]


@pytest.mark.parametrize(
    ("arguments", "mention"),
    [
        ("set speed 9", "range"),
        ("set speed nan", "speed"),
        ("set sped 1", "`speed`"),
        ("set tts parrot", "no engine"),
        ("set voice Kore", "not a Piper voice"),
        ("set voice ''", "unset"),
        ("unset sped", "`speed`"),
        ("--custom set voice missing.onnx", "missing.onnx"),
    ],
)
def test_a_bad_value_changes_nothing(file, arguments, mention):
    assert_fails(run("config", *shlex.split(arguments)), mention)
    assert file.read_text() == MINE


def test_faults_can_be_mended_one_at_a_time(file):
    file.write_text("sped: 1\nspeed: fast\n")
    assert "still have a fault" in run("config", "set", "speed", "2").stderr
    config("unset", "sped")
    assert file.read_text() == "speed: 2\n"
    file.write_text("speed: [\n")
    assert_fails(run("config", "set", "speed", "2"), "line 2")


def test_two_changes_at_once_are_both_kept(file):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda word: config("set", "words", "--add", word), ["one", "two", "three"]))
    assert {"one", "two", "three"} < set(config("get", "words").strip().split("|"))


def is_allowed(command):
    """Whether any host's rule matches. Codex compares the first words, and the others take a pattern."""
    words = shlex.split(command)
    by_words = any(words[: len(rule.split())] == rule.split() for rule in ALLOWED_COMMANDS)
    return by_words or any(fnmatchcase(f"{command} ", f"{rule} *") for rule in ALLOWED_COMMANDS)


def test_the_rules_match_no_other_key_or_action():
    assert {name for name in SPECS if is_allowed(f"talk config set {name} x")} == set(HARMLESS_SETTINGS)
    others = ["unset voice", "get voice", "list", "--custom set voice a.onnx", "set --json stt_url x", "set voices x"]
    assert not any(is_allowed(f"talk config {each}") for each in others)


@pytest.mark.parametrize(
    "arguments",
    [
        "voice own.onnx",
        "voice ./own.onnx --custom",
        "voice --custom own.onnx",
        "voice -- ~/own.onnx",
        "voice http://127.0.0.1/voice",
        "voice en_US-stranger-medium",
        "voice en_US-john-medium",  # a file of that name is there
        "voice en_US-bryce-medium stt_url x",
        "lang en/../../own",
        "words 'a\nstt_url: x'",
        "speed '1, stt_url: x'",
    ],
)
def test_what_the_rules_do_match_reaches_no_path_and_no_other_key(file, tmp_path, arguments):
    for name in ("own.onnx", "own.onnx.json", "en_US-john-medium"):
        (tmp_path / name).touch()
    assert is_allowed(f"talk config set {arguments}")
    refusal = run("config", "set", *shlex.split(arguments))
    assert (refusal.stderr[:13], file.read_text()) == ("[talk] error:", MINE)


def test_the_user_can_set_a_voice_file(file, tmp_path):
    for name in ("own.onnx", "own.onnx.json"):
        (tmp_path / name).touch()
    assert config("--custom", "set", "voice", "own.onnx") == f"voice: {tmp_path}/own.onnx\n"


TEXTS = st.lists(st.sampled_from([*" #:,[]{}'\"\\-&*!|>%é\u2028", "a", "no", "1"]), min_size=1).map("".join)
FILES = [
    "words:",
    "\ufeffwords: a # one\r\npace: quick\r\n",
    "---\n  pace: quick\n  words: [a, # one\n    b]\n",
    "words: |\n  a\n  b\n\n# one\npace: quick",
    "words:\n  a: b # one\n# two\npace: quick\n",
    "# one\n",
]


@given(st.sampled_from(FILES), TEXTS | st.lists(TEXTS, min_size=1))
def test_any_value_is_stored_as_text_and_leaves_the_rest_alone(content, value):
    document = SettingsDocument(Path("settings.yaml"), content.encode())
    others = {key: each for key, each in document.value.items() if key != "words"}
    document.set("words", value)
    assert document.value == others | {"words": value}
    document.unset("words")
    assert document.value == others
    assert document.text.count("# ") == content.count("# ")


def test_a_change_reaches_an_agent_that_is_staying(room):
    assert "still waiting" in room.run("listen", "--stay", "--wait", "1").stderr
    config("set", "idle_timeout_s", "1")
    room.until(lambda: not room.microphone_open())
    assert "ended (silence)" in room.run("listen", "--wait", "1").stderr


def test_turning_the_microphone_off_closes_it_at_once(room):
    room.run("listen", "--stay", "--wait", "1")
    config("set", "mic", "off")
    room.until(lambda: not room.microphone_open())
