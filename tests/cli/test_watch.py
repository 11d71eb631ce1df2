"""`talk watch`: what it shows of a conversation, its keys, and its one-line form."""

import json
import os
import sys

import pytest

from talk.agents import snapshot
from talk.agents.snapshot import AgentView, Line, Snapshot
from talk.cli.watch_view import View, one_line
from talk.paths import runtime_path
from talk.session import controls
from tests.project.test_project import imports_of
from tests.support.commands import TALK, run
from tests.support.virtual_agents import story

ODD = "#[fg=red]#(ls) <b>\x1b[2Jone\ntwo"


def show(**fields):
    snapshot.save(Snapshot(**{"pid": os.getpid()} | fields))


@story
def test_the_line_follows_the_conversation(agents):
    def line():
        return one_line(View.now()).removeprefix("talk: ")

    assert line() == "idle"
    yield from agents.command(agent="iris", stay=True, wait_s=0.2)
    assert line() == "listening · Iris"
    agents.begin_saying("Run the tests.")
    yield from agents.wait(1.2)
    assert line() == "hearing · Iris · “Run the tests.”"
    yield from agents.wait(2)
    assert line() == "listening · Iris · queued: 1 turn for Iris · “Run the tests.”"
    yield from agents.say("Scratch that.")
    for agent in ("iris", "bob"):
        agents.command("Done.", "nothing", agent=agent)
    yield from agents.wait(0.7)
    assert line() == "speaking · Iris · queued: 1 reply from Bob"
    yield from agents.wait(4)
    yield from agents.say("Go to sleep.")
    yield from agents.say("This is private.")
    assert (line(), "private" in str(snapshot.load())) == ("asleep · Iris", False)
    assert [(each.kind, each.agent) for each in snapshot.load().lines] == [
        ("turn", "Iris"),
        ("withdrawn", "Iris"),
        ("reply", "Iris"),
        ("reply", "Bob"),
    ]


def test_the_line_is_plain_text_needs_no_settings_and_starts_nothing(tmp_path, service):
    (tmp_path / "settings.yaml").write_text("speed: [")
    show(activity="hearing", live_words=ODD)
    assert run("watch", "--line").stdout == "talk: hearing · “♯[fg=red]♯(ls) <b>one two”\n"
    run("mute")
    assert json.loads(run("watch", "--line", "--json").stdout)["state"] == "muted"
    assert not imports_of("watch", "--line") & {"numpy", "yaml", "prompt_toolkit", "sounddevice", "talk.settings"}
    assert not service()


def test_a_dead_service_or_a_damaged_file_shows_as_idle():
    show(pid=2**22 + 1, activity="listening")
    assert run("watch", "--line").stdout == "talk: idle\n"
    (runtime_path() / "snapshots/1.json").write_text("[1")
    assert run("watch", "--line").stdout == "talk: idle\n"
    show(activity="listening")
    show(pid=os.getppid())  # a command that works beside the service
    assert run("watch", "--line").stdout == "talk: listening\n"


@pytest.mark.skipif(sys.platform == "win32", reason="no pseudo-terminals")
def test_the_pane_and_its_keys(service):
    from tests.support.terminal import Terminal

    lines = (Line(1, "turn", "Iris", ODD), Line(2, "reply", "Iris", "Done."))
    show(activity="listening", agent="Iris", agents=(AgentView("Iris", False, 2, 0),), lines=lines)
    with Terminal([*TALK, "watch"]) as pane:
        pane.until(
            lambda: "❯ (to Iris; queued: 2 turns for Iris)" in pane.rows and pane.rows[-1].startswith("LISTENING")
        )
        assert pane.rows[1:3] == ["❯ #[fg=red]#(ls) <b>one two → Iris", "Iris: Done."]
        show(activity="hearing", live_words="and then", lines=lines)
        pane.until(lambda: "❯ and then" in pane.rows)
        given = controls.ControlWatcher()
        pane.type("\x1b[200~s\x1b[201~hi\rxm")
        pane.until(lambda: "MUTED" in pane.rows[-1])
        assert given.news() == ["scratch"]
        pane.type("msq")
        assert (pane.wait(), pane.restored, given.news(), controls.is_muted()) == (0, True, ["stop"], False)
    assert not service()
