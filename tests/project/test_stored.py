"""What each release stored must open whole. A folder in `stored/` is what that release wrote, and is never edited."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
import soundfile

from talk.settings.load import load_settings
from tests.support.commands import run

RELEASES = sorted((Path(__file__).parents[1] / "stored").iterdir())


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda release: release.name)
def stored(request, own_environment, monkeypatch, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("TALK_CONFIG", str(tmp_path / "config/talk/settings.yaml"))
    for name in ("data", "state"):
        monkeypatch.setenv(f"XDG_{name.upper()}_HOME", str(tmp_path / name))


def test_the_settings_hold():
    settings = load_settings({})
    assert (settings.agent, settings.pace, settings.speed) == ("max", "patient", 1.25)
    assert settings.stop_phrases == ("that will do",)


def test_the_bus_has_every_message_and_knows_which_were_read():
    for path in Path("bus").rglob("*"):  # as a quick copy leaves them
        os.utime(path, (1.9e9, 1.9e9))
    texts = [message["text"] for message in json.loads(run("bus", "tail", "--json").stdout)["messages"]]
    assert texts == ["Ready.", "Café at 3?\nBring the logs."]
    assert json.loads(run("bus", "read", "--json").stdout)["text"] == texts[1]


def test_the_archive_lists_and_merges_its_clips():
    clips_s = sum(soundfile.info(clip).duration for clip in Path("archive/first").glob("*.opus"))
    assert "first" in run("archive", "list").stdout
    assert run("archive-merge", "archive/first").returncode == 0
    assert soundfile.info("archive/first/conversation.opus").duration == pytest.approx(clips_s, abs=0.05)


def test_the_loop_has_its_facts_and_its_last_conversation(chat, no_audio):
    run("loop", "--chat-url", chat.url, "--resume", stdin="And the Prado?")
    system, *history = (message["content"] for message in chat.requests[-1]["messages"])
    assert "My editor is Helix." in system
    assert history == ["Where is the Louvre?", "Paris.", "And the Prado?"]


def test_a_session_on_the_bus_goes_on():
    """The record is as 0.1.0 wrote it, just after the user's parting words."""
    record = {
        "agent": "max", "conversation": "", "turns": [], "last": "Commit it.", "in_session": False,
        "active_at": time.time(), "quiet_since": 0.0, "ended": "stop phrase", "told_of_end": False, "reply": "",
        "reply_is_open": False, "reply_is_posted": False, "reply_is_said": False, "pieces_played": 0,
        "interrupted_after": None,
    }  # fmt: skip
    Path("bus/state/max.seen/session").write_text(json.dumps(record))
    assert run("listen", "--last", TALK_MIC="off").stdout == "Commit it.\n"
    last_line = run("speak", "Done.", TALK_MIC="off", TALK_SILENT="1").stderr.splitlines()[-1]  # the samples grow old
    assert last_line.startswith("[talk] ended (stop phrase)")
