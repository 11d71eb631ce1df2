import pytest
from conftest import assert_fails, run

from talk.settings import load_settings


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
    assert (chosen.lang, chosen.beep, chosen.voice, chosen.stop_phrases) == ("no", False, "", "adiós|stop talk")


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
