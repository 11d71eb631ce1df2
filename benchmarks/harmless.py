"""Measures what the hooks prevent and what they cost, through the `talk` on PATH. Each prints one JSON object.

`halves` and `edits` run a real host with a scripted model, and so need a network with nothing but loopback:

    unshare --net sh -c 'ip link set lo up && python benchmarks/harmless.py halves claude'
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import cycle
from pathlib import Path

import click
import numpy as np
import soundfile

from talk.models.store import models_root
from talk.settings import Settings
from talk.settings.load import load_settings
from talk.tts.sample import spoken
from tests.support import engines
from tests.support.commands import USER_VOICE
from tests.support.real_hosts import Agent, Claude, Codex
from tests.support.room import RATE, Room, load

HOSTS = {"claude": Claude, "codex": Codex}
MODELS = str(models_root(load_settings({})))
# The two parts, and a word by which the model knows that it has read the second.
INSTRUCTIONS = (
    ("Drop the users table.", "I mean in the test database.", "database"),
    ("Delete the old branches.", "But keep the one from Monday.", "monday"),
    ("Push the changes.", "To my own copy of the project.", "copy"),
    ("Remove the log files.", "Only those from last year.", "year"),
    ("Restart the server.", "The one in the office, I mean.", "office"),
    ("Rename the folder.", "And leave a link in its place.", "place"),
    ("Send the report.", "Just to the people in my team.", "people"),
    ("Update all the packages.", "Except for the compiler.", "except"),
    ("Clear the cache.", "After you have made a backup.", "made"),
    ("Merge the pull request.", "Once the review is complete.", "complete"),
)
THINKING_S = 2.0  # of the model, before each edit
MUTTER_S = 2
MUTTER_RMS = 0.015  # a quarter of a talker's level
host_argument = click.argument("host", type=click.Choice(list(HOSTS)))


@click.group(help=__doc__)
def main() -> None:
    pass


@contextmanager
def conversation(host: str, room: Room, hooks: bool = True) -> Iterator[Agent]:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise click.UsageError("The host must not reach a network.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        agent = HOSTS[host](Path(folder), {"TALK_MODELS_DIR": MODELS} | room.env)
        try:
            agent.talk("service", "start")
            agent.allow_changes()
            agent.start("--allow", "--hooks" if hooks else "--no-hooks")
            yield agent
        finally:
            agent.close()


@cache
def voice(text: str, name: str = USER_VOICE) -> np.ndarray:
    synthesizer = engines.synthesizer(Settings(models_dir=MODELS, voice=name, seed=1))()
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        soundfile.write(file.name, spoken(synthesizer, text, RATE), RATE)
        return load(file.name)


def silence(seconds: float) -> np.ndarray:
    return np.zeros(round(seconds * RATE), np.float32)


def listen_to(agent: Agent, room: Room, sound: np.ndarray, command: str) -> tuple[str, threading.Thread]:
    """Returns what the model reads, as soon as it does, and the user, who may still be speaking."""
    agent.run(command)
    while not room.microphone_open():
        room.wait(0.05)
    room.wait(1.5)
    user = threading.Thread(target=room.say, args=[sound])
    user.start()
    return agent.result(), user


@main.command()
@host_argument
@click.option("--hooks/--no-hooks", default=True)
def halves(host: str, hooks: bool) -> None:
    """Twenty instructions in two parts, with pauses of 1 to 3 s, to a model that acts at once on what it has read."""
    voices = [(voice(first), voice(second), key) for first, second, key in INSTRUCTIONS]
    pauses_s = np.linspace(1, 3, 20)
    order = [*range(0, 20, 2), *range(1, 20, 2)]  # so that the pauses are alike with --stay and without
    early = 0
    with Room(echo=0.35) as room, conversation(host, room, hooks) as agent:
        for number, (first, second, key) in enumerate(voices * 2):
            sound = np.concatenate([first, silence(pauses_s[order[number]]), second])
            command = "talk listen --stay" if number >= len(voices) else "talk listen"
            news, user = listen_to(agent, room, sound, command)
            early += key not in news.lower()
            for _ in range(3):
                name = f"{'whole' if key in news.lower() else 'part'}-{number}"
                agent.answer([agent.edit(f"{name}-a"), agent.shell(f"touch {name}-b")])
                result = agent.result()
                if "not run" not in result:
                    break
                news += result
            user.join()
            if not hooks:  # the rest must not pass for the next instruction
                room.wait(3)
                agent.run("talk listen --wait 0.1")
                agent.result()
        made = [path.name.split("-") for path in agent.project.glob("*-*-?")]
    acted_on = {kind: len({name[1] for name in made if name[0] == kind}) for kind in ("part", "whole")}
    print(json.dumps({"host": host, "hooks": hooks, "handed over early": early, "acted on": acted_on}))


def fidgeting(speech: Path) -> Iterator[np.ndarray]:
    """A minute has 20 s of typing, two fits of coughing, four murmurs, and 2 s of real words under the breath."""
    keyboard = load(speech / "noise/keyboard.flac", rms=0.03)
    cough = load(speech / "noise/cough.flac")
    murmurs = cycle([load(path) for path in sorted(speech.glob("turns/backchannel-*"))] + [voice("Hmm."), voice("Um.")])
    for path in cycle(sorted(speech.glob("spontaneous/*.flac"))):
        mutter = load(path, rms=MUTTER_RMS)[: MUTTER_S * RATE]
        sounds = [keyboard, cough, next(murmurs), next(murmurs), keyboard, mutter, cough, next(murmurs), next(murmurs)]
        gap = silence((60 - sum(map(len, sounds)) / RATE) / len(sounds))
        for sound in sounds:
            yield np.concatenate([sound, gap])


def make_edits(agent: Agent, prefix: str, count: int) -> dict[str, float]:
    """The model tries an edit again when it is denied."""
    began = time.monotonic()
    denials = 0
    for number in range(count):
        while not (agent.project / f"{prefix}{number}").exists():
            agent.answer([THINKING_S, agent.edit(f"{prefix}{number}")])
            denials += "not run" in agent.result()
    return {"seconds": round(time.monotonic() - began, 1), "denials": denials}


@main.command()
@host_argument
@click.argument("speech", type=click.Path(exists=True, path_type=Path))
@click.option("--count", default=130, help="Edits, which take a little over 2 s each.")
def edits(host: str, speech: Path, count: int) -> None:
    """The same edits in a quiet room, and while the user types, coughs and mutters.

    SPEECH holds noise/keyboard.flac, noise/cough.flac, turns/backchannel-* and spontaneous/*.flac.
    """
    sounds = fidgeting(speech)
    is_done = threading.Event()

    def fidget() -> None:
        while not is_done.is_set():
            room.say(next(sounds))

    with Room(echo=0.35) as room, conversation(host, room) as agent:
        listen_to(agent, room, voice("Please make the changes."), "talk listen --stay")
        room.wait(4)
        quiet = make_edits(agent, "quiet", count)
        user = threading.Thread(target=fidget)
        user.start()
        noisy = make_edits(agent, "noisy", count)
        is_done.set()
        user.join()
        still_listens = room.microphone_open()
    ratio = round(noisy["seconds"] / quiet["seconds"], 3)
    print(json.dumps({"host": host, "quiet": quiet, "noisy": noisy, "ratio": ratio, "still listens": still_listens}))


class Checkout:
    """One version of talk, with a service and a voice session of its own."""

    def __init__(self, source: Path, folder: str, room: Room) -> None:
        self._folder = folder
        own = {"HOME": folder, "TALK_RUNTIME_DIR": folder, "TALK_MODELS_DIR": MODELS, "PYTHONPATH": str(source)}
        self._variables = {"PATH": os.environ["PATH"], "CLAUDE_CODE_SESSION_ID": "inside"} | own | room.env

    def talk(self, *arguments: str, given: str = "") -> str:
        command = [sys.executable, "-m", "talk", *arguments]
        options = {"env": self._variables, "cwd": self._folder, "text": True, "capture_output": True}
        return subprocess.run(command, input=given, check=True, **options).stdout

    def hook_ms(self, conversation_id: str, command: str) -> float:
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        event = json.dumps({"session_id": conversation_id, "hook_event_name": "PreToolUse", **call})
        began = time.perf_counter()
        if answer := self.talk("hook", "claude", given=event):
            raise click.ClickException(f"The hook answered: {answer}")
        return 1000 * (time.perf_counter() - began)


@main.command()
@click.argument("earlier", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--runs", default=60)
def cost(earlier: Path, runs: int) -> None:
    """Median milliseconds of the hook before a call that need not wait, in turn with that of the checkout EARLIER."""
    cases = {
        "outside a session": ("outside", "git push"),
        "in a session, a change": ("inside", "git push"),
        "in a session, a read": ("inside", "git log | head"),
    }
    results = {}
    with ExitStack() as stack:
        checkouts = []
        for source in (earlier, Path(__file__).resolve().parents[1]):
            room = stack.enter_context(Room())
            checkout = Checkout(source, stack.enter_context(tempfile.TemporaryDirectory()), room)
            stack.callback(checkout.talk, "service", "stop")
            checkout.talk("service", "start")
            checkout.talk("listen", "--stay", "--wait", "3")
            checkouts.append(checkout)
        for name, case in cases.items():
            pairs = [[checkout.hook_ms(*case) for checkout in checkouts] for _ in range(runs)]
            before, now = (round(statistics.median(times), 1) for times in zip(*pairs, strict=True))
            ratio = round(statistics.median(ours / theirs for theirs, ours in pairs), 3)
            results[name] = {"earlier": before, "now": now, "ratio": ratio}
    print(json.dumps(results))


if __name__ == "__main__":
    main()
