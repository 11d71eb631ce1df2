import json
import re
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.bus import writer
from talk.settings import SPECS
from talk.settings.lists import as_text
from talk.settings.load import load_settings
from tests.support.commands import assert_fails, run


def test_a_flag_beats_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / "settings.yaml").write_text("beep_ms: 10\nfade-ms: 1\nendpoint_ms: 100\n")
    monkeypatch.setenv("TTS_FADE_MS", "2")
    monkeypatch.setenv("VAD_MIN_SILENCE_MS", "200")
    monkeypatch.setenv("MIC_QUERY", "usb")
    chosen = load_settings({"endpoint_ms": 300})
    assert (chosen.beep_ms, chosen.fade_ms, chosen.endpoint_ms, chosen.mic_device) == (10, 2, 300, "usb")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_as_editors_save_it(encoding, tmp_path):
    content = "# mine\r\nlang: no\r\nbeep: OFF\r\nvoice:\r\nstop_phrases: [adiós, stop talk]\r\n"
    (tmp_path / "settings.yaml").write_bytes(content.encode(encoding))
    chosen = load_settings({})
    assert (chosen.lang, chosen.beep, chosen.voice, chosen.stop_phrases) == ("no", False, "", ("adiós", "stop talk"))


def test_a_flag_for_a_hosted_model_overrides_a_standing_server(monkeypatch):
    monkeypatch.setenv("TALK_CHAT_URL", "http://127.0.0.1:1/v1")
    assert load_settings({"chat": "mine.gguf"}).chat_url == ""


@pytest.mark.parametrize(
    ("content", "mentions"),
    [
        (b"vad_treshold: 0.4", ["vad_treshold", "`vad_threshold`"]),
        (b"MIC_QUERY: usb", ["`mic_device`"]),
        (b"speed: fast", ["speed in", "fast"]),
        (b"speed: 1\nspeed: 2", ["line 2", "twice"]),
        (b"speed: [1", ["line"]),
        (b"speed:1", ["a colon and a space"]),
        (b"voice: {a: b}", ["single value"]),
        (b"system: caf\xe9", ["UTF-8"]),
        (b"system: a\x07", ["U+0007"]),
        (b"fade-ms: 1\nFade_ms: 2", ["`fade_ms` twice"]),
        (rb'intents: "C:\new\table"', ["intents", "single quotes"]),
        (rb'bus_dir: "C:\Users\ana"', ["line 1", "single quotes"]),
        (b"words: [&a [x, x], &b [*a, *a], [*b, *b]]", ["flat list"]),
        pytest.param(b"words: " + b"[" * 100_000, ["too deeply"], id="deep"),
        pytest.param(b"words:\n" + b"- " * 5000, ["Flatten"], id="deep block"),
        pytest.param(b"#" * 300_000, ["256 kB"], id="large"),
    ],
)
def test_a_bad_file_is_explained(content, mentions, tmp_path):
    (tmp_path / "settings.yaml").write_bytes(content)
    assert_fails(run("listen"), "settings.yaml", *mentions)


@pytest.mark.parametrize(("name", "value"), [("VAD_THRESHOLD", "7"), ("TALK_BEEP", "maybe"), ("TALK_SPEED", "nan")])
def test_a_bad_variable_is_named(name, value):
    assert_fails(run("listen", **{name: value}), name, value)


def test_a_bad_flag_is_one_line():
    assert_fails(run("listen", "--pace", "slow"), "--pace", "patient")
    assert_fails(run("loop", "--sim-echo-step"), "need --sim")


def test_a_misspelt_command_gets_a_suggestion():
    assert_fails(run("lisen"), "'listen'")


def test_switches_as_people_write_them(tmp_path, monkeypatch):
    for value, spellings in {True: "on TRUE 1 Yes y", False: "off FALSE 0 no N"}.items():
        for spelling in spellings.split():
            (tmp_path / "settings.yaml").write_text(f"beep: {spelling}")
            monkeypatch.setenv("TALK_REPOSITORY_WORDS", f"{spelling} ")  # as `set X=0 && talk` leaves it on Windows
            chosen = load_settings({})
            assert (chosen.beep, chosen.repository_words) == (value, value)


@pytest.mark.parametrize("written", ["\n- a\n- k8s: kates", "|\n  a\n  k8s=kates\n", "[a, k8s=kates]"])
def test_a_list_in_any_form(written, tmp_path):
    (tmp_path / "settings.yaml").write_text(f"words: {written}")
    assert load_settings({}).words == ("a", "k8s=kates")


def test_paths_with_spaces_accents_and_variables(tmp_path, monkeypatch):
    (path := tmp_path / "mes réglages.yaml").write_text("bus dir: $PLACE/mon bus é", "utf-8")
    monkeypatch.delenv("TALK_BUS_DIR")
    assert run("bus", "post", "Salut", TALK_CONFIG=str(path), PLACE=str(tmp_path / "Zoë M")).returncode == 0
    assert len(list(tmp_path.glob("Zoë M/mon bus é/*/*.json"))) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="the settings' folder is elsewhere")
def test_a_file_that_notepad_renamed_is_not_passed_over(tmp_path, monkeypatch):
    monkeypatch.delenv("TALK_CONFIG")
    (folder := tmp_path / "config_home/talk").mkdir(parents=True)
    (folder / "settings.yaml.txt").write_text("beep: off")
    assert_fails(run("bus", "tail"), "settings.yaml.txt", "Rename")


@pytest.mark.skipif(sys.platform == "win32", reason="a folder in use cannot be removed")
def test_the_working_folder_may_be_gone(tmp_path, monkeypatch):
    (gone := tmp_path / "worktree").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert run("bus", "post", "Done.", PYTHONPATH=str(Path(__file__).parents[2])).returncode == 0


def test_status_names_a_misspelt_variable():
    parts = json.loads(run("status", "--json", TALK_VOCE="x", TALK_MIC="off", TALK_SILENT="1", TALK_CHAT="a/b").stdout)
    assert (parts["parts"][0]["ok"], "TALK_VOICE" in parts["parts"][0]["detail"]) == (False, True)


def test_a_variable_that_means_nothing_is_mentioned_by_any_command():
    meant = {"TALK_STT_MODEL": "STT_MODEL", "TALK_ENDPOINT_MS": "VAD_MIN_SILENCE_MS", "talk_sped": "TALK_SPEED"}
    for command in (["bus", "post", "Hi."], ["mute"]):
        result = run(*command, **dict.fromkeys(meant, "secret"))
        told = dict(re.findall(r"the variable (\w+) is set.* one is (\w+)\.", result.stderr))
        assert (result.returncode, told, "secret" in result.stderr) == (0, meant, False)


@pytest.mark.parametrize(
    ("line", "items"),
    [
        ("stop_phrases: goodbye, stop talking", "goodbye|stop talking"),
        ("stop_phrases: ['Thanks, that will do']", "Thanks that will do"),
        ("stop_phrases: Thanks, that will do|goodbye", "Thanks that will do|goodbye"),
        ("words: pgvector, kubectl; k8s = kates,", "pgvector|kubectl|k8s = kates"),
        ("words:\n- pgvector, kubectl\n- uv", "pgvector|kubectl|uv"),
        ("agent_voices: iris=en_GB-cori-high, bob=a,b.onnx", "iris=en_GB-cori-high|bob=a,b.onnx"),
        ("knowledge: ., ..", ".|.."),
        ("knowledge: notes, old", "notes, old"),
    ],
)
def test_commas_separate_a_list_s_items(line, items, tmp_path):
    (tmp_path / "settings.yaml").write_text(line)
    assert as_text(getattr(load_settings({}), line.partition(":")[0])) == items


@given(st.sampled_from(["words", "stop_phrases", "knowledge"]), st.text("ab =,;|\n", max_size=12))
def test_a_list_that_has_been_read_reads_the_same_again(name, text):
    """The service reads a forwarded command's values a second time."""
    once = SPECS[name].type.convert(text, None, None)
    assert SPECS[name].type.convert(as_text(once), None, None) == once


def test_a_stop_phrase_from_a_list_with_commas_ends_the_session(tmp_path):
    (tmp_path / "settings.yaml").write_text("stop_phrases: goodbye, stop talking\nmic: off")
    run("listen", "--wait", "0.1")
    writer.post(tmp_path / "bus", "user", "Goodbye.")
    assert "ended (stop phrase)" in run("listen", "--wait", "5").stderr


@pytest.mark.parametrize("command", ["bus wait nan", "mcp --wait inf", "archive prune --older-than nan"])
def test_a_duration_that_is_no_setting_must_be_finite_too(command):
    done = run(*command.split())
    assert (done.returncode, "not a finite number" in done.stderr) == (2, True)
