"""A new user types every command that the README and the first-hour page show, in their order."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from talk.settings.load import load_settings
from tests.support.checkout import PROJECT_PYTHON, ROOT, Checkout, Mirror, other_python
from tests.support.commands import TALK
from tests.support.studio import Studio
from tests.support.terminal import Terminal

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not other_python(), reason="it needs a second Python")

PAGES = ("README.md", "docs/first-hour.md")
ROOM_TEST = ["status", "--room"]
ANSWER = "What is the capital of France?"
# What the pages say that a command prints, by its first arguments.
PRINTS = {
    ("status",): "allow rules; hooks",
    ("config", "get"): "Zorblax",
    ("voices", "--tts"): "en_US-john-medium",
    ("archive", "search"): "Can you hear me?",
}


def shown_commands():
    """Returns the lines of the shell blocks and the commands in the prose, each once and as a list of words."""
    commands = []
    text = "\n".join((ROOT / page).read_text("utf-8") for page in PAGES)
    for block, inline in re.findall(r"^```sh\n(.*?)^```|`((?:talk|\./setup\.sh) [^`]+)`", text, re.S | re.M):
        commands += [shlex.split(line, comments=True) for line in (block or inline).splitlines()]
    return [command for index, command in enumerate(commands) if command not in commands[:index]]


class NewUser:
    """Has Claude Code's folder, a terminal, and a voice in the room."""

    def __init__(self, room, checkout, chat):
        self.room = room
        self.checkout = checkout
        self.chat = chat

    def set_up(self, arguments):
        """The script runs around a tiny package, which prints what the real one is then given."""
        done = self.checkout.setup(*arguments, PYTHON=str(PROJECT_PYTHON))
        assert done.returncode == 0, done.stderr
        if arguments == ["test"]:
            assert set(done.stdout.split()) == {"ruff", "mypy", "pytest"}
            return
        with Terminal([*TALK, *json.loads(done.stdout)["arguments"]], columns=200) as terminal:
            for question in ("[y/N]", "[Y/n]"):
                terminal.until(lambda question=question: question.encode() in terminal.raw)
                terminal.type("y\n")
            assert terminal.wait() == 0, terminal.rows

    def type(self, arguments):
        match arguments:
            case ["watch"]:
                self._watch()
            case ["loop"]:
                assert "It runs once." in self._run(arguments, stdin=ANSWER, TALK_CHAT_URL=self.chat.url, TALK_MIC="0")
            case ["listen" | "speak", *_]:
                assert "France" in self._answer(arguments)
            case _:
                printed = self._run(arguments)
                assert PRINTS.get(tuple(arguments[:2]), "") in printed, printed

    def _watch(self):
        with Terminal([*TALK, "watch"]) as terminal:
            terminal.until(lambda: b"IDLE" in terminal.raw)
            terminal.type("q")
            assert terminal.wait() == 0

    def _run(self, arguments, **given):
        done = self.room.run(*arguments, **given)
        assert done.returncode == 0, done
        return done.stdout

    def _answer(self, arguments):
        voice = self.room.voice(ANSWER)
        began = self.room.now
        process = self.room.start(*arguments)
        self.room.sound(began)
        self.room.last_sound(began, quiet=0.8)
        self.room.say(voice)
        printed, errors = process.communicate(timeout=60)
        assert process.returncode == 0, errors
        return printed


@pytest.fixture
def user(room, chat, monkeypatch, tmp_path):
    home = tmp_path / "user"
    (home / ".claude").mkdir(parents=True)
    for variable in [name for name in os.environ if name.startswith("CLAUDE")]:
        monkeypatch.delenv(variable)
    with Mirror(tmp_path / "mirror") as mirror:
        checkout = Checkout(tmp_path, mirror)
        for tool in ("ruff", "mypy", "pytest"):
            (checkout.root / f"{tool}.py").write_text(f"print('{tool}\\n', end='')")
        for program in ("pulseaudio", "pacat"):
            checkout.script(program, "")
        monkeypatch.setenv("HOME", str(home))
        monkeypatch.setenv("PATH", f"{home}/.local/bin:{Path(shutil.which('pactl')).parent}")
        yield NewUser(room, checkout, chat)
        mirror.shutdown()


def test_every_command_of_the_readme_and_the_first_hour(user, clip, tmp_path):
    commands = shown_commands()
    commands.remove(["talk", *ROOM_TEST])
    with Studio(clip) as empty_room:  # this one takes 20 s, so it runs beside the others
        room_test = empty_room.start(*ROOM_TEST, TALK_RUNTIME_DIR=str(tmp_path / "elsewhere"))
        for program, *arguments in commands:
            print(program, *arguments)
            {"./setup.sh": user.set_up, "talk": user.type}[program](arguments)
        report, errors = room_test.communicate(timeout=120)
    assert "no voice" in report, errors
    settings = load_settings({})
    assert (settings.voice, settings.words) == ("en_US-john-medium", ("Zorblax", "Siobhan=Shavon"))
