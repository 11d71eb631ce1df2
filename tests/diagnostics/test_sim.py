"""`talk loop --sim`: the hosted model's answer, and the three standing runs."""

import re

import pytest

from talk.text.words import words
from tests.support.commands import run

LONG = "The release went out on Tuesday and most people upgraded within a day. Two of them reported slow start times."
QUESTION, INTERRUPTION = "What is the capital of France?", "Wait, I meant the other branch."


def summary(result):
    assert result.returncode == 0, result.stderr
    line = result.stderr.splitlines()[-1]
    return {name: int(count) for name, count in re.findall(r"(turns|holds|interrupts) (\d+)", line)}


def test_the_hosted_model_answers_aloud(prepared):
    result = run("loop", "--sim", "--sim-tape", "tape.flac", "--max-reply", "20")
    assert summary(result)["turns"] == 1
    assert re.search(r"\[turn\] closed-by complete, speculation .* first-audio [\d.]+ s \(endpoint", result.stderr)
    assert "Paris" in result.stdout
    assert "paris" in words(run("listen", "--file", "tape.flac").stdout)


def test_echo_alone_never_interrupts(clip, chat, tmp_path):
    chat.reply = LONG
    probes = ("--eou-probe", "--aec-debug", "--timeline", "turns.html")
    result = run(
        "loop", "--sim", clip(QUESTION), "--sim-echo-ms", 280, "--sim-echo-step", "--chat-url", chat.url, *probes
    )
    assert summary(result) == {"turns": 1, "holds": 0, "interrupts": 0}
    assert LONG in result.stdout
    assert re.findall(r"echo delay (\d\d)\d ms", result.stderr) == ["28", "29"]
    assert "intent=question" in result.stderr
    page = (tmp_path / "turns.html").read_text()
    assert all(part in page for part in ("<svg", "capital of France", "fixed timeout"))
    assert not re.search("src=|href=|<script", page)


@pytest.mark.parametrize("after_ms", [1200, 200])
def test_barging_in(after_ms, clip, chat):
    chat.reply = "The release went out on Tuesday and most people upgraded."
    barge = ("--sim-barge", clip(INTERRUPTION), "--sim-barge-after-ms", after_ms)
    result = run("loop", "--sim", clip(QUESTION), *barge, "--chat-url", chat.url)
    assert summary(result)["interrupts"] >= 1
    assert "[interrupted]" in result.stdout
    assert words(chat.heard[-1])[-6:] == words(INTERRUPTION)


def test_a_second_turn(clip, chat):
    result = run("loop", "--sim", clip(QUESTION), "--sim-again", clip(INTERRUPTION), "--chat-url", chat.url)
    assert summary(result)["turns"] >= 2
    assert "I found three places" in result.stdout


def test_a_simulation_stores_nothing_of_the_user_s(clip, chat, tmp_path, no_audio):
    def stored():
        folders = ("archive", "data_home", "state_home")
        return {path: path.read_bytes() for each in folders for path in (tmp_path / each).rglob("*") if path.is_file()}

    chat.reply = "Paris."
    run("loop", "--chat-url", chat.url, "--fact", "name=Ann", stdin="Where is the Louvre?")
    before = stored()
    turns = ("--sim", clip(QUESTION), "--sim-again", clip("Forget everything."))
    result = run("loop", *turns, "--fact", "city=Oslo", "--chat-url", chat.url)
    assert "forgotten" in result.stdout
    assert "name = Ann\n- city = Oslo" in chat.requests[-1]["messages"][0]["content"]
    assert (len(before), stored()) == (2, before)
